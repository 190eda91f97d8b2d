"""Whole commands, start-up included."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import corpora
from benchmarks.measure import COMMAND, best, process, ratio

ROUNDS = 5
FOUR_MODELS = f"""
import numpy as np, pymc as pm
x = np.array({corpora.TWELVE})
for prior in (1.0, 0.5, 2.0, None):
    with pm.Model():
        alpha = prior or pm.LogNormal("alpha", -1.24, 2)
        pm.Multinomial("x", x.sum(), pm.Dirichlet("theta", alpha * np.ones(12)), observed=x)
        pm.sample(chains=4, cores=2, random_seed=0, progressbar=False)
"""


def _counts_file(folder, counts):
    path = Path(folder, f"{len(counts)}.csv")
    path.write_text("word,count\n" + "".join(f"w{i},{n}\n" for i, n in enumerate(counts)))
    return path


def _table_file(folder):
    """The file that MUTATIONS names, or else a simulated table of its size."""
    if "MUTATIONS" in os.environ:
        return Path(os.environ["MUTATIONS"]).resolve()
    rng = np.random.default_rng(0)
    rates = rng.dirichlet(300 * rng.dirichlet(np.ones(96)), 21)
    table = pd.DataFrame(rng.multinomial(rng.integers(1000, 17_000, 21), rates))
    path = Path(folder, "table.csv")
    table.add_prefix("type ").add_prefix("tumour ", axis=0).to_csv(path)
    return path


def start_up():
    def importing(modules):
        return best(process(sys.executable, "-c", f"import {modules}"), 5)

    with tempfile.TemporaryDirectory() as folder:
        fit = best(process(COMMAND, "fit", _counts_file(folder, corpora.TWELVE)), 5)
    yield ratio(
        "`--help`", "`import xarray`", importing("xarray"), best(process(COMMAND, "--help"), 5), 1
    )
    yield ratio("`fit` on a small file", "`import pymc, arviz`", importing("pymc, arviz"), fit, 2)


def report():
    with tempfile.TemporaryDirectory() as folder:

        def with_own_cache(name, *line):
            caches = {
                "PYTENSOR_FLAGS": f"base_compiledir={folder}/{name}",
                "NUMBA_CACHE_DIR": f"{folder}/{name}",
            }
            return process(*line, cwd=folder, env=os.environ | caches)

        def report_on(*arguments):
            return with_own_cache("ours", COMMAND, "report", *arguments)

        runs = {
            "peer": with_own_cache("theirs", sys.executable, "-c", FOUR_MODELS),
            "small": report_on(_counts_file(folder, corpora.TWELVE), "--prior", 2),
            "grouped": report_on(_table_file(folder)),
            "large": report_on(_counts_file(folder, corpora.zipf(10**5, 10**6)), "--no-sample"),
        }
        # In turns, so that a slow spell of the machine falls on both sides.
        rounds = [{name: best(run, 1) for name, run in runs.items()} for _ in range(1 + ROUNDS)]
    cold, warm = rounds[0], pd.DataFrame(rounds[1:]).min()
    peer = "PyMC script that samples the four models"
    yield ratio("Report, 12 counts, four priors, cold", peer, cold["peer"], cold["small"], 1)
    yield ratio("The same, warm", peer, warm["peer"], warm["small"], 3)
    again = "that script, warm", warm["peer"]
    yield ratio("Report, 21 groups × 96 categories", *again, warm["grouped"], 1.5)
    yield ratio("Report without sampling, 10⁵ categories", *again, warm["large"], 2)


BENCHMARKS = [start_up, report]
