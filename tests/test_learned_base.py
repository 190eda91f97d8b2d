"""The heavy-tailed and pooled priors, against brute force and known truths."""

import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
from conftest import RATS, grouped_counts, zipf_counts
from pytest import approx
from scipy import stats
from scipy.special import gammaln, logsumexp

import bayes_smooth as bs
from bayes_smooth.exact.rates.columns import ColumnKinds
from bayes_smooth.exact.rates.posterior import locate
from bayes_smooth.numerics import ensemble


def zipf(d, exponent):
    weights = np.arange(1.0, d + 1) ** -exponent
    return weights / weights.sum()


def by_prior_draws(counts, prior, size=8000):
    """Draws of α from the prior, their posterior weights, and the log evidence."""
    counts = bs.as_counts(counts)
    alpha = prior.draw_alpha(counts, np.random.default_rng(0), size)
    # The prior treats categories alike, so every order of a draw is another draw.
    alpha = np.vstack([alpha[:, order] for order in permutations(range(counts.d))])
    x, strength = counts.dense(), alpha.sum(axis=1, keepdims=True)
    if counts.n_groups == 1:
        log_likelihood = np.log(alpha / strength) @ x[0]
    else:
        log_likelihood = (gammaln(alpha[:, None] + x) - gammaln(alpha[:, None])).sum(axis=(1, 2))
        log_likelihood -= (gammaln(strength + counts.totals) - gammaln(strength)).sum(axis=1)
    evidence = logsumexp(log_likelihood)
    return alpha, np.exp(log_likelihood - evidence), evidence - np.log(len(alpha))


def test_one_vector_against_weighted_draws_from_the_prior():
    x, prior = [7, 3, 1, 0, 0], bs.priors.heavy_tailed()
    alpha, weight, evidence = by_prior_draws(x, prior)
    theta, posterior = alpha / alpha.sum(axis=1, keepdims=True), bs.fit(x, prior)
    assert posterior.log_evidence == approx(evidence, abs=0.2)
    assert posterior.mean.values == approx(weight @ theta, rel=0.06)
    assert posterior.entropy.item() == approx(weight @ stats.entropy(theta, axis=1), rel=0.03)
    lower, upper = posterior.interval(0.9).values.T
    assert weight @ (theta < lower) == approx(0.05, abs=0.02)
    assert weight @ (theta > upper) == approx(0.05, abs=0.02)
    lower, upper = posterior.unseen_interval(0.9).values
    unseen = theta[:, 3:].sum(axis=1)
    assert weight @ ((lower < unseen) & (unseen < upper)) == approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    ("table", "prior"),
    [
        (RATS[::6], bs.priors.pooled()),
        ([[6, 1, 0], [2, 5, 0], [4, 1, 1]], bs.priors.pooled()),
        ([[20, 0], [0, 20]], bs.priors.pooled(50, 0.05)),
    ],
)
def test_groups_against_weighted_draws_from_the_prior(table, prior):
    alpha, weight, evidence = by_prior_draws(table, prior)
    posterior, x, strength = bs.fit(table, prior), np.array(table)[-1], alpha.sum(axis=1)
    assert posterior.log_evidence == approx(evidence, abs=0.2)
    assert posterior.mean[-1].values == approx(
        weight @ ((x + alpha) / (x.sum() + strength[:, None])), rel=0.04
    )
    assert weight @ (strength < 0.97 * posterior.strength) < 0.56
    assert weight @ (strength < 1.03 * posterior.strength) > 0.44
    upper = posterior.interval()[-1, 0, 1].item()
    below = stats.beta.cdf(upper, x[0] + alpha[:, 0], (x + alpha)[:, 1:].sum(axis=1))
    assert weight @ below == approx(0.975, abs=0.008)
    new_group = weight @ (alpha / strength[:, None])
    assert posterior.new_group().mean.values == approx(new_group, rel=0.06)


@pytest.mark.parametrize(
    ("table", "claim", "holds"),
    [
        ([5, 5], "1 > 0.65", lambda theta: theta[:, 1] > 0.65),
        ([50, 50, 36], "1 > 2", lambda theta: theta[:, 1] > theta[:, 2]),
        ([[6, 3], [3, 6]], "0[0] > 1[0]", lambda theta: theta[:, 0, 0] > theta[:, 0, 1]),
    ],
)
def test_claims_about_columns_with_the_same_counts(table, claim, holds):
    (told,) = bs.sensitivity(table, claim, priors=["heavy-tailed"], points=2).claims
    wanted = holds(bs.fit(table, "heavy-tailed").draws(20_000).values).mean()
    assert told.probabilities["heavy-tailed"] == approx(wanted, abs=0.02)


def test_rat_tumours():
    posterior = bs.fit(RATS, bs.priors.pooled(hyperprior="bda"))
    mixture = posterior.solution.mixture
    means = mixture.weight @ mixture.alpha(np.arange(2))
    assert means == approx([2.405, 14.34], rel=0.005)  # Bayesian Data Analysis, 5.3
    assert "approximate" in posterior.summary
    assert posterior.log_evidence is None


def test_the_gradient_is_the_slope_of_the_density():
    columns = ColumnKinds.of(bs.as_counts(grouped_counts(4, 30, 90, 20)))
    density, peak = locate(columns, bs.priors.pooled().hyperprior(30))
    point = peak.gaussian.centre + 0.3
    steps = 1e-6 * np.eye(len(point))
    slopes = (density(point + steps)[0] - density(point - steps)[0]) / 2e-6
    assert density(point[None])[1][0] == approx(slopes, abs=1e-5)


def test_the_ensemble_integrates_a_skewed_density():
    concentration = np.array([0.7, 2.0, 30.0])

    def log_gammas(points):
        return points @ concentration - np.exp(points).sum(axis=1), concentration - np.exp(points)

    rng = np.random.default_rng(0)
    draws = ensemble.draw(log_gammas, ensemble.climb(log_gammas, np.zeros(3)), 128, rng)
    assert np.exp(draws).mean(axis=(0, 1)) == approx(concentration, rel=0.08)
    integral = ensemble.log_integral(log_gammas, draws, rng)
    assert integral == approx(gammaln(concentration).sum(), abs=0.05)


@pytest.mark.parametrize(
    ("table", "prior"),
    [([[9, 4, 2, 1, 1, 1] + [0] * 14], "heavy-tailed"), ([[6, 1, 0, 1], [2, 5, 0, 0]], "pooled")],
)
def test_leaving_out_an_observation_equals_refitting(table, prior):
    table, wanted = np.array(table), 0.0
    for g, j in np.argwhere(table):
        rest = table.copy()
        rest[g, j] -= 1
        wanted += table[g, j] * np.log(bs.fit(rest, prior).mean[g, j].item())
    assert bs.fit(table, prior).elpd_loo == approx(wanted, abs=0.35)


def test_leaving_out_an_outlying_group():
    table = np.array([[90, 10], [88, 12], [91, 9], [89, 11], [92, 8], [90, 10], [20, 80]])
    rests = [bs.fit(np.delete(table, row, 0), "pooled").log_evidence for row in range(7)]
    wanted = 7 * bs.fit(table, "pooled").log_evidence - sum(rests)
    scores = bs.compare(table, ["pooled"], unit="group").to_frame()["elpd_loo"]
    assert scores.item() == approx(wanted, abs=0.6)


def test_a_heavy_tail_is_recommended_and_its_intervals_hold():
    truth, held = zipf(10**4, 1), []
    for seed in range(8):
        x = np.random.default_rng(seed).multinomial(5000, truth)
        posterior = bs.fit(x, "heavy-tailed")
        oracle = (np.bincount(x, truth) / np.maximum(np.bincount(x), 1))[x]
        assert stats.entropy(truth, posterior.mean) < 1.05 * stats.entropy(truth, oracle)
        lower, upper = posterior.interval().values.T
        covered = (lower <= truth) & (truth <= upper)
        assert min(covered[x == count].mean() for count in range(3)) > 0.88
        lower, upper = posterior.unseen_interval().values
        held.append(lower < truth[x == 0].sum() < upper)
    assert sum(held) >= 6
    assert bs.compare(x).best == "heavy-tailed"
    assert "heavy-tailed" not in bs.compare([9, 2, 4]).priors


def test_the_pseudocount_that_a_heavy_tail_adds():
    posterior = bs.fit(zipf_counts(10**4, 20_000, exponent=1.0), "heavy-tailed")
    table = posterior.pseudocounts().set_index("count")
    assert (table.index + table["pseudocount"]).values / 20_000 == approx(table["mean"].values)
    assert table["pseudocount"][0] > 0
    assert table["pseudocount"].loc[5:40].values == approx(-1, abs=0.5)  # Good-Turing, under Zipf
    moved = abs(posterior.mean - posterior.raw).sum().item() / 2
    assert posterior.prior_weight.item() == approx(moved)
    assert "In effect it adds" in posterior.summary
    for undefined in (posterior.new_group, lambda: bs.risk([9, 2, 0], "heavy-tailed")):
        with pytest.raises(bs.InputError):
            undefined()


def test_identical_groups_get_intervals_that_cover():
    truth = zipf(1000, 1)
    table = np.random.default_rng(0).multinomial(20_000, truth, 5)
    bounds = bs.fit(table, "pooled").interval().values
    assert ((bounds[..., 0] <= truth) & (truth <= bounds[..., 1])).mean() == approx(0.95, abs=0.025)


def test_an_empty_category_hardly_moves_the_strength():
    rng = np.random.default_rng(0)
    table = rng.multinomial(100, rng.dirichlet(3000 * zipf(300, 1.5), 5))
    posterior, wider = bs.fit(table, "pooled"), bs.fit(bs.as_counts(table, 301), "pooled")
    lower, upper = posterior.strength_interval()
    assert lower < 3000 < upper
    assert wider.strength == approx(posterior.strength, rel=0.05)


def test_a_large_table_has_the_same_model_and_an_evidence():
    table = np.pad(grouped_counts(100, 400, 300, 80), [(0, 0), (0, 50)])
    posterior = bs.fit(table, "pooled")
    assert posterior.strength == approx(80, rel=0.06)
    assert posterior.mean.min() > 0
    assert posterior.log_evidence > bs.fit(table, "hierarchical").log_evidence
    comparison = bs.compare(table, unit="group")
    assert comparison.best == "pooled"
    assert comparison.table["log_evidence"]["pooled"] == posterior.log_evidence


@pytest.mark.parametrize("table", [zipf_counts(400, 600)[None], grouped_counts(5, 80, 60, 40)])
def test_the_figures_agree_with_each_other_in_any_order(table):
    posterior, rng = bs.fit(table, "heavy-tailed"), np.random.default_rng(0)
    rows, columns = rng.permutation(len(table)), rng.permutation(table.shape[1])
    shuffled = bs.fit(table[rows][:, columns], "heavy-tailed")
    assert shuffled.interval().values == approx(posterior.interval().values[rows][:, columns])
    mean, sd, draws = posterior.mean.values, posterior.sd.values, posterior.draws(3000).values
    assert mean.sum(axis=1) == approx(1)
    assert draws.sum(axis=-1) == approx(1)
    assert np.abs((draws.mean(axis=0) - mean) / sd).max() < 0.15
    assert np.median(draws.std(axis=0) / sd) == approx(1, abs=0.05)
    assert posterior.unseen_mass.values == approx((mean * (table == 0)).sum(axis=1), rel=0.02)
    assert posterior.entropy.values == approx(stats.entropy(draws, axis=-1).mean(axis=0), rel=0.005)
    assert np.diagonal(posterior.covariance().values, 0, 1, 2) ** 0.5 == approx(sd, rel=0.35)


@pytest.mark.parametrize(
    "counts",
    [
        [1, 0],
        [5, 0, 0],
        [6 * 10**11, 3 * 10**11, 1, 0],
        [[0, 0, 0], [4, 1, 0]],
        np.eye(6),
        [[7, 0]] * 9,
    ],
)
def test_extreme_tables_give_defined_figures(counts):
    posterior = bs.fit(counts, "heavy-tailed")
    table = posterior.to_frame()
    assert np.isfinite(table[["mean", "sd", "lower", "upper"]]).all(axis=None)
    assert (table["mean"] > 0).all()
    assert np.isfinite([posterior.elpd_loo, posterior.log_evidence]).all()


@pytest.mark.parametrize(
    ("counts", "prior", "message"),
    [
        ([0, 0, 0], "heavy-tailed", "all are zero"),
        ([10**13, 1], "heavy-tailed", "up to 1,000,000,000,000"),
        (bs.as_counts([3, 1], 10**12), "heavy-tailed", "limit"),
        (RATS, "pooled:method=nuts", "wrong setting"),
        ([[3, 0], [0, 2]], "pooled:hyperprior=bda", "two different categories"),
    ],
)
def test_refusals(counts, prior, message):
    with pytest.raises(bs.InputError, match=message):
        bs.fit(counts, prior)


def test_neither_needs_pymc():
    code = (
        "import sys, bayes_smooth as bs; bs.fit([[3, 1, 0], [1, 5, 2]], 'pooled').to_dict();"
        "bs.fit([3, 1, 0], 'heavy-tailed').to_dict(); assert 'pytensor' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
