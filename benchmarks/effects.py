"""Effects and contrasts, against NumPy's draws and against PyMC."""

import numpy as np

import bayes_smooth as bs
from benchmarks import corpora
from benchmarks.measure import best, fresh, ratio, row, timed
from benchmarks.sampling import sample

DRAWS, TAILS = 4000, [0.025, 0.975]
ECMO = {"control": {"died": 4, "lived": 6}, "ecmo": {"died": 0, "lived": 9}}


def _drawn_bounds(halves, seed=0):
    rng = np.random.default_rng(seed)
    ratios = rng.dirichlet(halves[0] + 0.5, DRAWS)
    ratios /= rng.dirichlet(halves[1] + 0.5, DRAWS)
    by_word = np.ascontiguousarray(ratios.T)  # quantiles are quicker along rows
    return np.log(np.quantile(by_word, TAILS, axis=1, overwrite_input=True))


def _true_bounds(halves, words):
    """From four million draws of each word's two Betas."""
    rng, a = np.random.default_rng(1), halves + 0.5
    rest = a.sum(axis=1, keepdims=True) - a
    logs = (np.log(rng.beta(a[:, word], rest[:, word], (4_000_000, 2))) for word in words)
    return np.transpose([np.quantile(each[:, 0] - each[:, 1], TAILS) for each in logs])


def contrast():
    table = corpora.brown_table()
    first, second = np.split(np.random.default_rng(0).permutation(table.shape[0]), 2)
    halves = np.array([table[rows].sum(axis=0) for rows in (first, second)])
    theirs, drawn = min(
        (timed(lambda: _drawn_bounds(halves)) for _ in range(2)), key=lambda r: r[0]
    )
    peer = "4,000 NumPy Dirichlet draws"
    for work, run in {
        "Contrast of two halves of Brown, 42,396 words": lambda: bs.contrast(
            halves, 0, 1, prior=0.5
        ),
        "The same with the 500 documents as replicates": lambda: bs.contrast(table, first, second),
    }.items():
        yield ratio(work, peer, theirs, best(run), 10)
    by_count = np.argsort(halves.sum(axis=0))[::-1]
    words = by_count[np.geomspace(1, len(by_count), 40).astype(int) - 1]
    truth = _true_bounds(halves, words)
    ours = bs.contrast(halves, 0, 1, prior=0.5).table[["lower", "upper"]].to_numpy().T
    errors = [
        np.sqrt(np.mean(((bounds[:, words] - truth) / np.ptp(truth, axis=0)) ** 2))
        for bounds in (drawn, ours)
    ]
    shown = (f"{error:.2%}" for error in errors)
    work = "Error of the summed halves' bounds, over the width"
    yield row(work, peer, *shown, "", "as good", errors[1] <= errors[0])


def _two_arms_in_pymc():
    """The best of three fits in one process, so that every cache is warm."""
    import pymc as pm

    def fit():
        with pm.Model() as model:
            rate = pm.Beta("rate", 0.5, 0.5, shape=2)
            pm.Binomial("died", [10, 9], rate, observed=[4, 0])
            pm.Deterministic("difference", rate[0] - rate[1])
        return sample(model)

    return best(fit)


def two_arms():
    def ours():
        bs.effect(ECMO, "died[control] - died[ecmo]", "jeffreys")
        claim = "died[control] - died[ecmo] > 0.1"
        return bs.sensitivity(ECMO, claim, priors=["jeffreys", "laplace"]).tipping_alphas

    work = "A two-arm effect and its tipping point"
    yield ratio(work, "one warm PyMC fit", fresh(_two_arms_in_pymc), best(ours), 20)


BENCHMARKS = [contrast, two_arms]
