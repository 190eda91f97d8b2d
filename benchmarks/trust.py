"""How often `verify` and `check` raise an alarm, rightly and wrongly."""

from dataclasses import replace
from unittest import mock

import numpy as np
import xarray as xr
from scipy import stats
from scipy.special import log_softmax

import bayes_smooth as bs
from bayes_smooth.exact.solvers.fixed import FixedSolution
from benchmarks import corpora
from benchmarks.measure import row


def _tally(work, hits, runs, target, met):
    return row(work, "", "", f"{hits} of {runs}", f"{hits / runs:.1%}", target, met)


def false_alarms():
    rng, verdicts = np.random.default_rng(0), []
    for seed in range(300):
        d, n, alpha = (
            int(10 ** rng.uniform(0.4, 4)),
            int(10 ** rng.uniform(0, 9)),
            10 ** rng.uniform(-3, 6),
        )
        counts = bs.as_counts(corpora.zipf(max(d // rng.choice([1, 100]), 2), n, seed), max(d, 2))
        verdicts.append(
            bs.verify(counts, "hierarchical" if seed % 4 == 0 else alpha, seed=seed).verdict
        )
    for verdict in ("disagrees", "inconclusive"):
        hits = verdicts.count(verdict)
        yield _tally(f"`verify` on right answers: {verdict}", hits, 300, "1% at most", hits <= 3)


def effect_false_alarms():
    rng, verdicts, priors = np.random.default_rng(0), [], bs.priors
    effects = ["0[0] - 0[1]", "0[0] / 0[1]", "logit(1[0]) - logit(1[1])", "entropy[0]", "js(0, 1)"]
    for seed in range(120):
        d = int(rng.integers(2, 12))
        table = rng.multinomial(int(10 ** rng.uniform(0.5, 4)), rng.dirichlet(np.ones(d), 2))
        history = rng.multinomial(int(10 ** rng.uniform(1, 4)), rng.dirichlet(np.ones(d)))
        prior = [
            10 ** rng.uniform(-2, 1),
            "nsb",
            priors.mixture(list(rng.lognormal(0, 1.5, (3, d)))),
            priors.by_group({0: priors.robust(priors.historical(history))}),
        ][seed % 4]
        verdicts.append(bs.verify(table, prior, seed=seed, effects=effects).verdict)
    for verdict in ("disagrees", "inconclusive"):
        hits = verdicts.count(verdict)
        work = f"`verify` on effects, half under mixtures or history: {verdict}"
        yield _tally(work, hits, 120, "1% at most", hits <= 1)


def learned_false_alarms():
    rng, verdicts = np.random.default_rng(0), []
    for seed in range(100):
        d, n = int(10 ** rng.uniform(0.4, 3.5)), int(10 ** rng.uniform(1, 5))
        base = np.arange(1.0, d + 1) ** -rng.uniform(0, 2)
        base /= base.sum()
        if seed % 2:
            table, prior, claim = rng.multinomial(n, base), "heavy-tailed", f"{d - 1} > {d - 2}"
        else:
            strength, n_groups = 10 ** rng.uniform(0.5, 4), rng.integers(2, 30)
            table = rng.multinomial(n, rng.dirichlet(strength * base, n_groups))
            prior, claim = "pooled", f"{d - 1}[0] > {d - 1}[1]"
        verdicts.append(bs.verify(table, prior, seed=seed, claims=claim).verdict)
    for verdict, most in (("disagrees", 1), ("inconclusive", 5)):
        hits = verdicts.count(verdict)
        work = f"`verify` on `heavy-tailed` and `pooled`: {verdict}"
        yield _tally(work, hits, 100, f"{most}% at most", hits <= most)


def trace_false_alarms():
    rng, hits = np.random.default_rng(0), 0
    for _ in range(600):
        x, alpha = rng.poisson(rng.gamma(0.3, 30, rng.integers(2, 30))), 10 ** rng.uniform(-3, 1)
        log_g = stats.loggamma.rvs(x + alpha, size=(4, 1000, len(x)), random_state=rng)
        log_theta, dims = log_softmax(log_g, axis=-1), ("chain", "draw", "cell")
        trace = xr.Dataset({"theta": (dims, np.exp(log_theta)), "log_theta": (dims, log_theta)})
        hits += bs.verify(x, alpha, trace=trace).verdict != "agrees"
    yield _tally("`verify` on a right `trace`: does not agree", hits, 600, "1% at most", hits <= 6)


def power():
    honest, words = FixedSolution.solve, corpora.commonest(1000)[0]
    for name, counts in (("12 counts", corpora.TWELVE), ("1,000 word counts", words)):
        for error in (0.1, bs.verify(counts, "jeffreys").detectable_error):

            def wrong(counts, prior, seed, error=error):
                spoilt = honest(counts, bs.priors.symmetric(0.5 * (1 + error)), seed)
                return replace(spoilt, prior=prior)

            with mock.patch.object(FixedSolution, "solve", wrong):
                hits = sum(
                    bs.verify(counts, "jeffreys", seed=s).verdict == "disagrees" for s in range(20)
                )
            stated = "" if error == 0.1 else " (its stated limit)"
            yield _tally(
                f"`verify` notices α off by {error:.2%}{stated}, {name}",
                hits,
                20,
                "about 95%",
                hits >= 17,
            )


def check():
    words = corpora.brown_table()[[0]].toarray()[0]
    result, alpha = bs.check(words, "laplace"), bs.tune(words).alpha
    found = f"{result.verdict}; {result.best_rival} wins"
    yield row(
        "`check` of add-one, first Brown document",
        "",
        "",
        found,
        "",
        "rejected",
        result.best_rival is not None,
    )
    rng = np.random.default_rng(0)
    data = (
        rng.multinomial(words.sum(), rng.dirichlet(np.full(len(words), alpha))) for _ in range(200)
    )
    hits = sum(bs.check(x, alpha, seed=seed).flagged for seed, x in enumerate(data))
    yield _tally("`check` flags data from the fitted prior", hits, 200, "5% at most", hits <= 10)


BENCHMARKS = [
    false_alarms,
    effect_false_alarms,
    learned_false_alarms,
    trace_false_alarms,
    power,
    check,
]
