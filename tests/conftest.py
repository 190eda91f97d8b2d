import compileall
import gc
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
TWELVE = [18, 11, 7, 5, 3, 2, 1, 1, 0, 0, 0, 0]
# O'Rourke et al. (1989).
ECMO = {"control": {"died": 4, "lived": 6}, "ecmo": {"died": 0, "lived": 9}}

# Tumours and rats in 71 experiments: Tarone (1982), as in Bayesian Data Analysis, table 5.1.
RAT_TUMOURS = np.fromstring(
    "0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 1 1 1 1 1 1 1 3 2 2 2 2 2 2 2 2 2 1 5 2 5 2 7 7 3 3 2 9 10 4 "
    "4 4 4 4 4 4 10 4 4 4 5 11 12 5 5 6 5 6 6 6 6 16 15 15 9 4 ",
    dtype=int,
    sep=" ",
)
RAT_TOTALS = np.fromstring(
    "20 20 20 20 20 20 20 19 19 19 19 18 18 17 20 20 20 20 19 19 18 18 27 25 24 23 20 20 20 20 "
    "20 20 10 49 19 46 17 49 47 20 20 13 48 50 20 20 20 20 20 20 20 48 19 19 19 22 46 49 20 20 "
    "23 19 22 20 20 20 52 46 47 24 14 ",
    dtype=int,
    sep=" ",
)
RATS = np.column_stack([RAT_TUMOURS, np.subtract(RAT_TOTALS, RAT_TUMOURS)])


def pytest_configure():
    """Settings that save a quarter of the time, for the workers and the commands that they run."""
    compileall.compile_dir(ROOT / "bayes_smooth", quiet=1)
    gc.set_threshold(100_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("MALLOC_TOP_PAD_", str(2**26))
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))


def zipf_counts(d, n, seed=0, exponent=1.1):
    weights = np.arange(1, d + 1) ** -exponent
    return np.random.default_rng(seed).multinomial(n, weights / weights.sum())


def grouped_counts(groups, d, n, strength, seed=0):
    rng = np.random.default_rng(seed)
    base = rng.dirichlet(np.full(d, 2.0))
    return rng.multinomial(n, rng.dirichlet(strength * base, groups))


def content(counts):
    """Counts as plain mappings, with every label as text."""
    labels = [str(label) for label in counts.categories]
    rows = [dict(zip(labels, row.tolist(), strict=True)) for row in counts.dense()]
    if counts.groups is None:
        return rows[0]
    return dict(zip(map(str, counts.groups), rows, strict=True))


def undefined_figures(text):
    """Every "nan" in a page, whether in a sentence, a table cell or an attribute."""
    return re.findall(r".{0,40}\bnan\b", text, re.IGNORECASE)


def command(*arguments, stdin=None, cwd=None):
    """Run the real command in a new process."""
    line = [sys.executable, "-m", "bayes_smooth", *map(str, arguments)]
    return subprocess.run(line, input=stdin, capture_output=True, encoding="utf-8", cwd=cwd)


def start_command(setup_code, *arguments, **environment):
    """Start the real command in a new process, after `setup_code` has run in it."""
    script = f"{setup_code}\nfrom bayes_smooth.cli import main\nmain()"
    return subprocess.Popen(
        [sys.executable, "-c", script, *arguments],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        # A shell's background jobs ignore Ctrl-C, and pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="counts.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return to_file
