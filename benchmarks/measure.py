"""Timing, and the rows of the table."""

import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("bayes-smooth"))


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best(work, repeats=3):
    return min(timed(work)[0] for _ in range(repeats))


def fresh(function, *arguments):
    """Call a function in a new process, where nothing is compiled yet."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def process(*line, **options):
    return lambda: subprocess.run(list(map(str, line)), check=True, capture_output=True, **options)


def seconds(value):
    return f"{1000 * value:.3g} ms" if value < 1 else f"{value:.3g} s"


def row(work, peer, theirs, ours, result, target, met):
    return (
        f"| {work} | {peer} | {theirs} | {ours} | {result} | {target} | "
        f"{'yes' if met else '**no**'} |"
    )


def ratio(work, peer, theirs, ours, target):
    times = f"{theirs / ours:,.{int(theirs < 100 * ours)}f}×"
    return row(
        work, peer, seconds(theirs), seconds(ours), times, f"{target}×", theirs >= target * ours
    )
