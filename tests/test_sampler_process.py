"""`report` runs in two processes. Either can fail without silence, a hang or a lost result."""

import json
import multiprocessing
import os
import signal
import sys
import time
from concurrent.futures import BrokenExecutor, Executor, Future
from pathlib import Path

import pytest
from conftest import start_command

import bayes_smooth as bs
from bayes_smooth.cli.sampler_process import SamplerProcess

COUNTS = "k,count\na,18\nb,11\nc,7\nd,0\n"
FALLBACK_NOTE = "Note: the sampling process failed"


def get_diagnostic_lines(errors):
    """Return the lines of standard error that are neither progress nor a description of input."""
    lines = errors.splitlines()
    return [
        line for line in lines if not line.startswith(("Read", "Note: took")) and "…" not in line
    ]


# The analysis fails while tasks are still queued for the worker.
FAIL_AFTER_SUBMITTING = """
import importlib
def fail(*arguments, **options):
    raise {error}
importlib.import_module("bayes_smooth.analysis.analyse").check_fit = fail
"""


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        ("TypeError('injected')", 70, "TypeError('injected')"),
        ("BrokenPipeError(32, 'injected')", 2, "cannot read or write: [Errno 32] injected"),
        pytest.param("EOFError('injected')", 70, "EOFError('injected')", marks=pytest.mark.slow),
        pytest.param("MemoryError()", 2, "out of memory", marks=pytest.mark.slow),
    ],
)
def test_a_failed_report_prints_its_error(write, tmp_path, error, status, message):
    setup_code = FAIL_AFTER_SUBMITTING.format(error=error)
    process = start_command(setup_code, "report", write(COUNTS), "-o", tmp_path / "r.html")
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, output) == (status, "")
    assert errors.splitlines()[-1].startswith("error: ")
    assert message in errors.splitlines()[-1]
    assert "Traceback" not in errors
    assert "leaked" not in errors


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it finds the children in /proc")
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGKILL, -9)]
)
def test_a_stopped_report_takes_its_sampler_with_it(write, tmp_path, number, status):
    arguments = "report", write(COUNTS), "--draws", "100000", "-o", tmp_path / "r.html"
    process = start_command("", *arguments)
    assert process.stderr.readline().startswith("Read")
    assert Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    process.send_signal(number)
    _, errors = process.communicate(timeout=30)  # the pipes stay open while any child lives
    assert process.returncode == status
    assert get_diagnostic_lines(errors) == []
    assert [path.name for path in tmp_path.iterdir()] == ["counts.csv"]


@pytest.mark.slow
def test_a_report_piped_into_head_is_written_and_ends_quietly(write, tmp_path):
    report_path = tmp_path / "r.json"
    process = start_command("", "report", write(COUNTS), "-o", report_path)
    process.stdout.close()
    assert get_diagnostic_lines(process.stderr.read()) == [f"Wrote {report_path}."]
    assert process.wait() == 141
    assert json.loads(report_path.read_text())["verdict"] == "agrees"


# Each runs in the main process, before the command.
WORKER_FAILURES = {
    "none": "",
    "cannot start": """
from multiprocessing.context import SpawnProcess
def fail(self):
    raise BlockingIOError(11, "Resource temporarily unavailable")
SpawnProcess.start = fail
""",
    "killed at start": """
from multiprocessing.context import SpawnProcess
start = SpawnProcess.start
SpawnProcess.start = lambda self: (start(self), self.kill())
""",
    "killed after one result": """
import multiprocessing
from multiprocessing.connection import Connection
receive = Connection.recv
def receive_then_kill(self):
    result = receive(self)
    for worker in multiprocessing.active_children():
        worker.kill()
    return result
Connection.recv = receive_then_kill
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("failure", WORKER_FAILURES)
def test_the_report_is_that_of_one_process_even_if_the_worker_dies(write, tmp_path, failure):
    path, report_path, saved_path = write(COUNTS), tmp_path / "r.json", tmp_path / "r.nc"
    arguments = "report", path, "--claim", "a > c", "-o", report_path, "--save", saved_path
    process = start_command(WORKER_FAILURES[failure], *arguments)
    _, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    *notes, last_line = get_diagnostic_lines(errors)
    assert last_line == f"Wrote {report_path}."
    assert [note.startswith(FALLBACK_NOTE) for note in notes] == (
        [] if failure == "none" else [True]
    )
    assert bs.load(saved_path).verdict == "agrees"
    reported = json.loads(report_path.read_text())["verifications"]
    for name, expected in bs.analyse(bs.read_counts(path), claims="a > c").verifications.items():
        sampled = [row["sampled"] for row in reported[name]["table"]]
        assert sampled == pytest.approx(expected.table["sampled"].tolist(), rel=1e-9)


class BreakingExecutor(Executor):
    """Runs `task_limit` tasks, and then breaks in `submit` or in the future."""

    def __init__(self, task_limit, raises_in_submit):
        self.remaining_count, self.raises_in_submit = task_limit, raises_in_submit

    def submit(self, function, *arguments):
        future = Future()
        self.remaining_count -= 1
        if self.remaining_count >= 0:
            future.set_result(function(*arguments))
        elif self.raises_in_submit:
            raise BrokenExecutor
        else:
            future.set_exception(BrokenExecutor())
        return future


@pytest.mark.parametrize("raises_in_submit", [False, True])
@pytest.mark.parametrize("task_limit", [0, 4])
def test_analyse_resumes_at_the_attempt_that_a_broken_executor_lost(task_limit, raises_in_submit):
    # 20 draws are never decisive, so each of the three priors needs two attempts.
    executor = BreakingExecutor(task_limit, raises_in_submit)
    actual = bs.analyse([9, 2, 4], draws=20, executor=executor).verifications
    assert executor.remaining_count < 0
    for name, expected in bs.analyse([9, 2, 4], draws=20).verifications.items():
        assert actual[name].table.equals(expected.table)


@pytest.mark.slow
def test_an_error_in_a_task_breaks_the_executor_without_a_traceback(capfd):
    with SamplerProcess() as executor:
        assert executor.submit(os.getpid).result() != os.getpid()
        assert not executor.has_failed
        for future in [executor.submit(int, "not a number"), executor.submit(os.getpid)]:
            with pytest.raises(BrokenExecutor):
                future.result(timeout=60)
    assert executor.has_failed
    assert "Traceback" not in capfd.readouterr().err


def test_shutdown_does_not_wait_for_tasks():
    with SamplerProcess() as executor:
        futures = [executor.submit(time.sleep, 600) for _ in range(3)]
    assert all(future.cancelled() or future.exception(timeout=0) for future in futures)
    assert not multiprocessing.active_children()
