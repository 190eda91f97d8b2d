"""Against PyMC models under nutpie, on both cores. Imports are not timed; compilation is."""

import numpy as np

import bayes_smooth as bs
from benchmarks import corpora
from benchmarks.measure import best, fresh, ratio, row, timed
from benchmarks.scale import peak_megabytes


def sample(model):
    import nutpie

    return nutpie.sample(
        nutpie.compile_pymc_model(model),
        chains=4,
        draws=1000,
        seed=0,
        progress_bar=False,
        save_warmup=False,
    )


def textbook(x):
    import pymc as pm

    def fit():
        with pm.Model() as model:
            pm.Multinomial("x", np.sum(x), pm.Dirichlet("theta", np.full(len(x), 0.5)), observed=x)
        return sample(model)

    return timed(fit)[0]


def warm(function, *arguments):
    """The better of two new processes, so that the compiler's disk cache is warm."""
    return min(fresh(function, *arguments) for _ in range(2))


def _verify(x):
    import pymc  # noqa: F401

    times, results = zip(
        *(timed(lambda p=p: bs.verify(x, p)) for p in ("jeffreys", "laplace")), strict=True
    )
    assert {result.verdict for result in results} == {"agrees"}
    return times


def verify():
    x = corpora.commonest(1000)[0]
    theirs, (first, further) = warm(textbook, x), warm(_verify, x)
    yield ratio("`verify`, 1,000 word counts", "textbook model", theirs, first, 5)
    yield ratio("`verify`, a further prior", "textbook model", theirs, further, 10)


def _collapsed_alpha(x):
    import pymc as pm
    import pytensor.tensor as pt

    def fit():
        with pm.Model() as model:
            alpha = pm.LogNormal("alpha", -np.log(x.shape[1]) / 2, np.log(x.shape[1]) / 4)
            pm.DirichletMultinomial("x", x.sum(axis=1), pt.full(x.shape[1], alpha), observed=x)
        return sample(model).posterior["alpha"].mean().item()

    return timed(fit)


def alpha():
    x = corpora.brown_table()[:20]
    theirs, mean = warm(_collapsed_alpha, x.toarray())
    assert abs(bs.fit(x, "hierarchical").alpha_posterior.mean / mean - 1) < 0.005
    ours = best(lambda: bs.fit(x, "hierarchical").alpha_posterior.interval())
    yield ratio("Posterior of α, 20 × 42,396", "`pm.DirichletMultinomial`", theirs, ours, 500)


def _plain_pooled(x):
    import pymc as pm

    def fit():
        with pm.Model() as model:
            strength = pm.LogNormal("strength", np.log(10 * x.shape[1] ** 0.5), 2.5)
            pm.DirichletMultinomial(
                "x", x.sum(axis=1), strength * pm.Dirichlet("base", np.ones(x.shape[1])), observed=x
            )
        return sample(model).posterior["strength"].median().item()

    return timed(fit)


def _our_pooled(x):
    """The posterior, with its evidence, base, strength and every filled cell's interval."""
    bs.fit([[3, 1], [1, 2]], "pooled").mean.to_series()  # imports are not timed on either side

    def fit():
        posterior = bs.fit(x, "pooled")
        assert np.isfinite([posterior.log_evidence, *posterior.strength_interval()]).all()
        assert posterior.base.min() > 0
        return posterior

    fitting, posterior = timed(fit)
    listing, _ = timed(lambda: posterior.to_frame(seen=True))
    return fitting, listing, posterior.strength, peak_megabytes()


def pooled():
    x, peer = corpora.commonest(50), "plain collapsed model"
    theirs, their_strength = warm(_plain_pooled, x)
    fitting, listing, strength, _ = warm(_our_pooled, x)
    assert abs(strength / their_strength - 1) < 0.01
    yield ratio("`pooled`, 500 × 50, with every interval", peer, theirs, fitting + listing, 50)
    fitting, listing, _, memory = warm(_our_pooled, corpora.brown_table())
    yield ratio("`pooled`, 500 × 42,396", "that run of 500 × 50", theirs, fitting, 1)
    yield ratio("With every filled cell's interval", "the same", theirs, fitting + listing, 1)
    yield row("Its peak memory", "", "", f"{memory:.0f} MB", "", "2 GB", memory < 2048)


def sensitivity():
    x = corpora.zipf(10**5, 10**6)
    ours = best(lambda: bs.sensitivity(x).path())
    yield ratio(
        "200-point path with intervals, 10⁵ categories",
        "one PyMC fit of 12",
        warm(textbook, corpora.TWELVE),
        ours,
        1,
    )


BENCHMARKS = [verify, alpha, pooled, sensitivity]
