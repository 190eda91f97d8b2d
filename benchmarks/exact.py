"""Against SciPy and R."""

import shutil
import tempfile

import numpy as np

import bayes_smooth as bs
from benchmarks import corpora
from benchmarks.measure import best, fresh, process, ratio, row, timed
from benchmarks.scale import peak_megabytes

R_PEERS = """
x <- as.matrix(read.table(commandArgs(TRUE)[1]))
suppressMessages({library(dirmult); library(DirichletMultinomial)})
fastest <- function(f) min(replicate(3, system.time(f())[["elapsed"]]))
cat(fastest(function() dirmult(x, trace = FALSE)), fastest(function() dmn(x, 1)),
    sum(dirmult(x, trace = FALSE, epsilon = 1e-8)$gamma))
"""


def intervals():
    from scipy import stats

    x = corpora.zipf(10**6, 10**7)
    a = x + 0.5

    def ours(prior):
        posterior = bs.fit(x, prior)
        return posterior.mean, posterior.interval()

    theirs = best(lambda: stats.beta.ppf([[0.025], [0.975]], a, a.sum() - a), 2)
    work, peer = "Means and intervals, 10⁶ Zipf counts", "`scipy.stats.beta.ppf`"
    yield ratio(work, peer, theirs, best(lambda: ours("jeffreys")), 20)
    yield ratio(
        "The same under `heavy-tailed`", peer, theirs, best(lambda: ours("heavy-tailed")), 2
    )


def vector():
    x, work = corpora.commonest(130)[:300], "Maximum-likelihood vector, 300 × 130"
    if not shutil.which("Rscript"):
        yield row(
            work, "needs R with dirmult and DirichletMultinomial", "", "", "not run", "25×", False
        )
        return
    with tempfile.NamedTemporaryFile() as file:
        np.savetxt(file.name, x, fmt="%d")
        dirmult, dmn, strength = map(
            float, process("Rscript", "-e", R_PEERS.strip(), file.name)().stdout.split()
        )
    assert abs(bs.tune(x, base="learned").strength / strength - 1) < 1e-4
    ours = best(lambda: bs.tune(x, base="learned").alpha)
    yield ratio(work, "R `dmn`" if dmn < dirmult else "R `dirmult`", min(dmn, dirmult), ours, 25)


def _sparse_fit(x):
    tune = bs.tune
    return timed(lambda: tune(x, base="learned").alpha)[0], peak_megabytes()


def sparse_vector():
    from scipy import stats

    x = corpora.brown_table()
    dense, alpha = x.toarray(), bs.tune(x, base="learned").alpha.to_numpy()
    theirs = best(lambda: stats.dirichlet_multinomial.logpmf(dense, alpha, dense.sum(axis=1)), 2)
    ours, memory = fresh(_sparse_fit, x)
    yield ratio("The same, 500 × 42,396, sparse", "one call of SciPy's `logpmf`", theirs, ours, 1)
    yield row("Its peak memory", "", "", f"{memory:.0f} MB", "", "500 MB", memory < 500)


BENCHMARKS = [intervals, vector, sparse_vector]
