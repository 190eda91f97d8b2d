"""The exact route against mpmath, SciPy and published figures."""

import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest
from conftest import TWELVE
from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import bayes_smooth as bs
from bayes_smooth.numerics import special
from bayes_smooth.numerics.beta_pairs import sum_cdf
from bayes_smooth.numerics.beta_terms import LOGIT, BetaTerm

scales = st.floats(-12, 15).map(lambda exponent: 10.0**exponent)
count = st.one_of(st.integers(0, 12), st.integers(0, 10**4), st.integers(0, 10**12))
vectors = st.lists(count, min_size=2, max_size=6)


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(60):
        yield


def exact(value, tolerance=1e-12):
    return approx(float(value), rel=tolerance, abs=0)


def log_evidence(x, alpha):
    rising = [mp.loggamma(a + n) - mp.loggamma(a) for a, n in zip(alpha, x, strict=True)]
    return mp.fsum(rising) - mp.loggamma(mp.fsum(alpha) + sum(x)) + mp.loggamma(mp.fsum(alpha))


@pytest.mark.parametrize(
    ("counts", "prior", "first"),
    [
        ([3, 1], "laplace", 2 / 3),
        ([0, 1], "jeffreys", 0.25),
        ([0, 1], 1, 1 / 3),
        ([0, 1], "plus-four", 0.4),
        ([5000, 0], 1, 5001 / 5002),
        ([3, 1], 0, 0.75),
        ([3, 1], 1e-200, 0.75),
        ([3, 1], 1e50, 0.5),
        ([3, 1, 0, 0], "perks", 3.25 / 5),
        ([12, 4], "minimax", 14 / 20),
        ([3, 1], [2, 6], 5 / 12),
        ({"a": 3, "b": 1}, bs.priors.informative({"b": 3, "a": 1}, 8), 5 / 12),
    ],
)
def test_textbook_means(counts, prior, first):
    assert bs.fit(counts, prior).mean[0].item() == exact(first)


def test_posterior_is_the_dirichlet():
    posterior, truth = bs.fit([727, 583, 137]), stats.dirichlet([728, 584, 138])
    assert posterior.mean.values == approx(truth.mean(), rel=1e-13)
    assert posterior.covariance().values == approx(truth.cov(), rel=1e-12)
    assert posterior.mode.values == approx(np.array([727, 583, 137]) / 1447)
    assert posterior.prior_weight.item() == exact(3 / 1450)
    assert posterior.raw[0].item() == exact(727 / 1447)
    assert bs.fit([3, 0], 0.5).mode is None


def test_leave_one_out_figures():
    assert bs.fit(TWELVE, "laplace").elpd_loo == approx(-90.9676, abs=5e-5)
    assert bs.fit(TWELVE, "jeffreys").elpd_loo == approx(-90.3928, abs=5e-5)


@given(vectors, scales)
@example([1826213, 0], 1.0)
@example([3, 1, 0], 1e15)
@example([6 * 10**14, 3 * 10**14, 10**14], 1.0)
@example([5, 0, 0], 1e-300)
def test_closed_forms(x, alpha):
    with mp.workdps(60 - min(0, int(np.log10(alpha)))):
        posterior, prior = bs.fit(x, alpha), [mp.mpf(alpha)] * len(x)
        a = [prior[0] + n for n in x]
        total = mp.fsum(a)
        for i, own in enumerate(a):
            assert posterior.mean[i].item() == exact(own / total)
            assert posterior.sd[i].item() == exact(
                mp.sqrt(own * (total - own) / (total + 1)) / total
            )
            assert posterior.mean_log[i].item() == exact(mp.psi(0, own) - mp.psi(0, total), 1e-10)
        entropy = mp.psi(0, total + 1) - mp.fsum(own / total * mp.psi(0, own + 1) for own in a)
        assert posterior.entropy.item() == exact(entropy, 1e-10)
        assert posterior.log_evidence == approx(float(log_evidence(x, prior)), rel=1e-10, abs=1e-40)


@given(st.lists(st.tuples(st.integers(0, 500), scales), min_size=2, max_size=5))
def test_vector_priors(cells):
    x, alpha = zip(*cells, strict=True)
    posterior = bs.fit(list(x), list(alpha))
    a = [mp.mpf(p) + n for n, p in cells]
    total = mp.fsum(a)
    sd = [mp.sqrt(own * (total - own) / (total + 1)) / total for own in a]
    assert posterior.sd.values == approx(np.array(sd, dtype=float), rel=1e-12, abs=0)
    assert posterior.log_evidence == approx(
        float(log_evidence(x, list(map(mp.mpf, alpha)))), rel=1e-10, abs=1e-10
    )
    unseen = mp.fsum(own for own, n in zip(a, x, strict=True) if not n) / total
    assert posterior.unseen_mass.item() == exact(unseen, 1e-10)
    entropy = mp.psi(0, total + 1) - mp.fsum(own / total * mp.psi(0, own + 1) for own in a)
    assert posterior.entropy.item() == approx(float(entropy), abs=1e-9)


@given(scales, st.integers(1, 10**12))
def test_special_functions(a, n):
    big = mp.mpf(a)
    rising, slope = (
        mp.loggamma(big + n) - mp.loggamma(big),
        big * (mp.psi(0, big + n) - mp.psi(0, big)),
    )
    close = {"rel": 1e-10, "abs": 1e-13}
    assert special.log_rising(a, n) == approx(float(rising), **close)
    assert special.rising_excess(a, n) == approx(float(rising - n * mp.log(big)), **close)
    assert special.expected_tables(a, n) == approx(float(slope), **close)
    assert special.expected_repeats(a, n) == approx(float(n - slope), **close)
    assert special.trigamma(a) == exact(mp.psi(1, big), 1e-10)


@given(
    st.integers(0, 300), st.integers(0, 3000), st.floats(-5, 2), st.sampled_from([0.5, 0.95, 0.999])
)
def test_intervals_hold_their_probability(hits, misses, log_alpha, prob):
    alpha = 10.0**log_alpha
    rare, common = sorted([hits, misses])
    lower, upper = bs.fit([rare, common + 1], alpha).interval(prob, log=True)[0].values
    for bound, wanted in ((lower, (1 - prob) / 2), (upper, (1 + prob) / 2)):
        below = mp.betainc(
            rare + mp.mpf(alpha), common + 1 + mp.mpf(alpha), 0, mp.exp(bound), regularized=True
        )
        assert float(below) == approx(wanted, rel=1e-7)


@pytest.mark.parametrize(("a", "b"), [(1000, 1e9), (1e8, 2e8), (3e6, 1e12), (2e14, 1e14)])
def test_intervals_for_large_parameters(a, b):
    bounds = bs.fit([a - 1, b - 1], 1).interval()[0].values
    a, b = mp.mpf(a), mp.mpf(b)
    constant = mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)
    inside = mp.quad(
        lambda t: mp.exp(constant + (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t)), bounds.tolist()
    )
    assert float(inside) == approx(0.95, abs=1e-7)


def test_one_beta_exceeding_another():
    a, b, c, d = (
        np.array(v, dtype=float) for v in ([3, 0.5, 900], [2, 20, 100], [1, 4, 2], [5, 0.5, 1])
    )
    wanted = [
        stats.beta(*p[:2]).expect(stats.beta(*p[2:]).cdf, epsabs=1e-13)
        for p in zip(a, b, c, d, strict=True)
    ]
    assert sum_cdf(BetaTerm(c, d, LOGIT), -BetaTerm(a, b, LOGIT), 0) == approx(wanted, abs=1e-7)


@pytest.mark.parametrize(
    ("x", "prior"),
    [
        ([3, 1], bs.priors.hierarchical(1, 2)),
        (TWELVE, bs.priors.hierarchical(shape=2, rate=0.5)),
        ([7, 0, 0], bs.priors.hierarchical(0.1, 3)),
        ([6 * 10**8, 4 * 10**8, 1, 0], bs.priors.hierarchical(1, 1)),
    ],
)
def test_hierarchical_against_adaptive_integration(x, prior):
    posterior, n, d = bs.fit(x, prior), sum(x), len(x)
    hyper = prior.hyperprior(d)
    peak = log_evidence(x, [mp.mpf(posterior.alpha)] * d)

    def integral(function, upto=32):
        def integrand(t):
            log_hyper = float(hyper.log_density(np.array(float(t))))
            return function(mp.exp(t)) * mp.exp(log_evidence(x, [mp.exp(t)] * d) - peak + log_hyper)

        edges = [edge for edge in (-32, -12, -6, -3, -1, 1, 3, 6, 12) if edge < upto]
        with mp.workdps(30):
            return mp.quad(integrand, [*edges, upto], method="gauss-legendre", maxdegree=4)

    mass, grid = integral(lambda _: 1), posterior.alpha_posterior
    assert posterior.log_evidence == exact(mp.log(mass) + peak, 1e-9)
    assert grid.mean == exact(integral(lambda a: a) / mass, 1e-6)
    assert grid.mean_log == exact(integral(mp.log) / mass, 1e-6)
    assert integral(lambda _: 1, np.log(grid.interval()[1])) / mass == exact(0.975, 1e-6)
    assert posterior.mean[-1].item() == exact(
        integral(lambda a: (x[-1] + a) / (n + d * a)) / mass, 1e-6
    )
    upper = posterior.interval()[-1, 1].item()
    below = integral(
        lambda a: stats.beta.cdf(upper, float(x[-1] + a), float(n - x[-1] + (d - 1) * a))
    )
    assert below / mass == exact(0.975, 1e-6)


def test_hierarchical_leave_one_out_equals_refitting():
    x, wanted = np.array([6, 2, 1, 1, 0, 0]), 0.0
    for j in np.flatnonzero(x):
        wanted += x[j] * np.log(bs.fit(x - np.eye(6, dtype=int)[j], "hierarchical").mean[j].item())
    assert bs.fit(x, "hierarchical").elpd_loo == approx(wanted, rel=1e-8)


def test_says_when_the_hyperprior_decides():
    assert "hyperprior is deciding" in bs.fit([1, 0, 0], "hierarchical").summary
    assert not bs.fit(TWELVE, "hierarchical").hyperprior_decides


@pytest.mark.parametrize("prior", [1e-3, 0.05, "hierarchical"])
def test_draws_are_finite_and_unbiased(prior):
    posterior = bs.fit([0, 0, 2], prior)
    logs = posterior.draws(40_000, seed=1, log=True)
    assert np.isfinite(logs).all()
    assert abs(np.exp(logs).mean("draw") - posterior.mean).max() < 4.5 * posterior.sd.max() / 200
    if prior != "hierarchical":
        assert logs.mean("draw")[0].item() == approx(posterior.mean_log[0].item(), rel=0.03)
    assert posterior.draws(5, seed=3).equals(posterior.draws(5, seed=3))


def test_predictive_is_beta_binomial():
    predictive, truth = bs.fit([3, 1, 0], 0.5).predictive(10), stats.betabinom(10, 0.5, 5)
    assert [predictive[name][2].item() for name in ("mean", "sd", "seen")] == approx(
        [truth.mean(), truth.std(), truth.sf(0)]
    )
    assert (bs.fit([3, 1, 0]).predictive_draws(10, 50).sum("category") == 10).all()


def test_a_group_with_no_observations_returns_its_prior():
    posterior = bs.fit([[3, 1], [0, 0]], [1, 3])
    assert posterior.mean[1].values == approx([0.25, 0.75])
    assert posterior.prior_weight.values == approx([0.5, 1])


def test_declared_categories_cost_nothing_until_listed():
    posterior = bs.fit(bs.as_counts({"a": 3, "b": 1}, 10**12), 1e-12)
    assert posterior.unseen_mass.item() == approx(0.2)
    assert posterior.to_frame(seen=True)["mean"].tolist() == approx([0.6, 0.2])
    assert "(unseen 1)" in repr(posterior)
    for request in (
        lambda: posterior.mean,
        posterior.to_frame,
        lambda: bs.fit([1, 2]).draws(10**9),
    ):
        with pytest.raises(bs.InputError, match="limit"):
            request()


def test_the_exact_route_imports_neither_pymc_nor_arviz():
    code = (
        "import sys, bayes_smooth as bs; x = [[3, 1, 0], [1, 5, 2]];"
        "bs.fit(x, 'hierarchical').to_dict(); bs.compare(x); bs.tune(x); bs.check(x); "
        "bs.sensitivity(x).summary;"
        "assert not [m for m in sys.modules if m.startswith(('pymc', 'arviz', 'pytensor'))]"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
