"""Large inputs through the command line, with the address space capped at 2 GB (Linux)."""

import re
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import corpora
from benchmarks.measure import COMMAND, best, fresh, process, ratio, row, seconds

CAP = 2 * 1024**3


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def capped(*arguments):
    return process(
        COMMAND, *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    )


def _vector(path, d):
    path.write_text(
        "word,count\n" + "".join(f"w{i},{n}\n" for i, n in enumerate(corpora.zipf(d, 10 * d)))
    )


def _table(path, cells):
    """Groups of 100 filled cells each, over 10⁵ categories with power-law rates."""
    from scipy import io, sparse

    rng, groups = np.random.default_rng(0), cells // 100
    columns = (
        np.sort(np.exp(rng.random((groups, 100)) * np.log(10**5 - 100)).astype(int), axis=1)
        + np.arange(100)
        - 1
    )
    counts = rng.geometric(0.5, cells)
    io.mmwrite(
        path,
        sparse.csr_array((counts, columns.ravel(), np.arange(groups + 1) * 100), (groups, 10**5)),
        symmetry="general",
    )


def _growth(work, small, large):
    result = f"{large / small:.1f}× the time of a tenth"
    return row(work, "", "", seconds(large), result, "12× at most", large <= 12 * small)


def large_tables():
    inputs = [
        ("10⁶ categories", _vector, 10**6, "csv", ["--format", "csv"]),
        ("10⁵ × 10⁵ with 10⁷ filled", _table, 10**7, "mtx", ["--summary", "--format", "csv"]),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, write, size, suffix, output in inputs:
            paths = [Path(folder, f"{n}.{suffix}") for n in (size // 10, size)]
            for path in paths:
                write(path, int(path.stem))
            for verb, *options in (["fit", *output], ["tune"], ["compare"]):
                yield _growth(
                    f"`{verb}`, {name}, in 2 GB",
                    *(best(capped(verb, path, *options), 1) for path in paths),
                )


def parquet():
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng, words = np.random.default_rng(0), pa.array([f"word{i}" for i in range(50_000)])
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{millions}.parquet") for millions in (10, 100)]
        for path in paths:
            with pq.ParquetWriter(path, pa.schema({"word": pa.string()})) as writer:
                for _ in range(int(path.stem)):
                    writer.write_table(
                        pa.table({"word": words.take(rng.zipf(1.2, 10**6) % len(words))})
                    )
        small, large = (best(capped("fit", path, "--summary"), 2) for path in paths)
        code = f"import pandas as pd; pd.read_parquet({str(paths[1])!r})['word'].value_counts()"
        theirs = best(process(sys.executable, "-c", code), 2)
    work = "Counting 10⁸ observations from Parquet, in 2 GB"
    yield ratio(work, "pandas, uncapped", theirs, large, 2)
    yield _growth("The same", small, large)


def _read_wide(path):
    import bayes_smooth as bs

    return best(lambda: bs.read_counts(path), 2), peak_megabytes()


def wide_csv():
    import pandas as pd

    rng, d = np.random.default_rng(0), 500_000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wide.csv"
        lines = [["sample", *(f"w{i}" for i in range(d))]]
        lines += [[f"s{i}", *map(str, rng.poisson(rng.gamma(0.3, 20, d)))] for i in range(3)]
        path.write_text("".join(",".join(line) + "\n" for line in lines))
        ours, megabytes = fresh(_read_wide, path)
        # Its pyarrow engine fails on a row that is longer than one block.
        theirs = best(partial(pd.read_csv, path, index_col=0, low_memory=False, na_filter=False), 1)
    yield ratio("Reading a CSV of 3 × 500,000", "`pandas.read_csv`", theirs, ours, 2)
    yield row("Its peak memory", "", "", f"{megabytes:.0f} MB", "", "500 MB", megabytes < 500)


BENCHMARKS = [large_tables, parquet, wide_csv]
