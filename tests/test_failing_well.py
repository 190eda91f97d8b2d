"""Interrupts, full disks, and machines that are set up unusually."""

import signal
import subprocess
import sys
import time

import pytest
from conftest import start_command

COUNTS = "k,count\na,18\nb,11\nc,7\nd,0\n"


ANNOUNCE_SAMPLING = """
import nutpie
sample = nutpie.sample
nutpie.sample = lambda *args, **options: (sample(*args, **options), print(flush=True))[0]
"""


def test_ctrl_c_stops_the_sampler_in_single_precision_too(write):
    arguments = "verify", write(COUNTS), "--draws", "100000"
    process = start_command(ANNOUNCE_SAMPLING, *arguments, PYTENSOR_FLAGS="floatX=float32")
    assert process.stdout.readline() == "\n"
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (130, "")
    assert "Traceback" not in errors


INTERRUPTED_IN_A_FINALISER = """
import time, bayes_smooth.cli as cli
class Garbage:
    def __del__(self):
        raise KeyboardInterrupt
def work():
    Garbage()
    for _ in range(1000):
        time.sleep(0.01)
cli._run_verb = work
"""


def test_ctrl_c_is_not_lost_in_a_finaliser():
    process = start_command(INTERRUPTED_IN_A_FINALISER)
    assert process.communicate() == ("", "")
    assert process.returncode == 130


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a folder that root cannot make")
@pytest.mark.slow
def test_single_precision_and_a_home_that_cannot_be_written(write):
    environment = {"HOME": "/proc/no-home", "PYTENSOR_FLAGS": "floatX=float32"}
    process = start_command("", "verify", write(COUNTS), "--prior", "hierarchical", **environment)
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "PyMC agrees" in output


def test_a_full_disk_gets_one_line_and_loses_nothing(write, tmp_path):
    # A limit on the size of files fails a write part of the way through, as a full disk does.
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    saved = write("the earlier results", "results.nc")
    process = start_command(limit, "fit", write(COUNTS), "--save", saved)
    _, errors = process.communicate()
    assert process.returncode == 2
    assert errors.splitlines()[-1] == f"error: cannot write {saved}: File too large"
    assert saved.read_text() == "the earlier results"
    assert {path.name for path in tmp_path.iterdir()} == {"counts.csv", "results.nc"}


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_standard_output_gets_one_line(write):
    process = start_command(
        "import os; os.dup2(os.open('/dev/full', os.O_WRONLY), 1)", "fit", write(COUNTS)
    )
    _, errors = process.communicate()
    assert process.returncode == 2
    assert "No space left" in errors.splitlines()[-1]
    assert "Traceback" not in errors


def test_a_partial_write_to_unbuffered_output_is_an_error(write, tmp_path):
    setup_code = f"""
import os, resource
os.dup2(os.open({str(tmp_path / "output.csv")!r}, os.O_WRONLY | os.O_CREAT), 1)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""
    arguments = "fit", write(COUNTS), "--format", "csv"
    process = start_command(setup_code, *arguments, PYTHONUNBUFFERED="1")
    _, errors = process.communicate()
    assert process.returncode == 2
    assert errors.splitlines()[-1].endswith("File too large")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_scratch_file(number, tmp_path):
    code = f"""
import signal
from bayes_smooth.support.files import writing
signal.signal({int(number)}, signal.SIG_DFL)
with writing({str(tmp_path / "out.txt")!r}) as scratch:
    scratch.write_text("half")
    signal.raise_signal({int(number)})
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -number
    assert not list(tmp_path.iterdir())
