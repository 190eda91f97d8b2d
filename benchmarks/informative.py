"""A learned discount against PyMC, and a mixture on many groups."""

import numpy as np

import bayes_smooth as bs
from benchmarks.measure import best, fresh, ratio, row, seconds, timed
from benchmarks.sampling import sample
from benchmarks.scale import peak_megabytes

COUNTS, HISTORY = np.array([3, 11, 3, 669]), np.array([9, 20, 9, 473])


def _discount_in_pymc():
    """With θ integrated out, and the best of three fits in one process."""
    import pymc as pm

    def fit():
        with pm.Model() as model:
            alpha = 0.5 + pm.Uniform("discount") * HISTORY
            pm.DirichletMultinomial("x", COUNTS.sum(), alpha, observed=COUNTS)
            pm.Deterministic("mean", (COUNTS + alpha) / (COUNTS + alpha).sum())
        return sample(model).posterior["discount"].mean().item()

    return min(timed(fit) for _ in range(3))


def discount():
    def ours():
        posterior = bs.fit(COUNTS, bs.priors.historical(HISTORY))
        return posterior.mean, posterior.component_frame()["discount"].item()

    theirs, mean = fresh(_discount_in_pymc)
    assert abs(ours()[1] - mean) < 0.02
    yield ratio("A learned discount", "the same model, warm", theirs, best(ours), 100)


def _nine_components(n_groups):
    """Columns of 30 residues over 20 categories, drawn from the mixture."""
    rng = np.random.default_rng(0)
    alpha = rng.lognormal(-2, 1.5, (9, 20))
    rates = rng.gamma(alpha[rng.integers(9, size=n_groups)]) + 1e-300
    table = rng.multinomial(30, rates / rates.sum(axis=1, keepdims=True))

    def fit():
        posterior = bs.fit(table, bs.priors.mixture(alpha))
        return posterior.mean, posterior.sd, posterior.component_frame()

    return best(fit, 2), peak_megabytes()


def mixture():
    (tenth, _), (whole, memory) = (fresh(_nine_components, size) for size in (10**4, 10**5))
    work = "Nine components, 10⁵ groups: means, sds and weights"
    growth = f"{whole / tenth:.1f}× the time of a tenth"
    yield row(work, "", "", seconds(whole), growth, "12× at most", whole <= 12 * tenth)
    yield row("Its peak memory", "", "", f"{memory:.0f} MB", "", "2 GB", memory < 2000)


BENCHMARKS = [discount, mixture]
