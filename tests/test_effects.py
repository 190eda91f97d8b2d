"""Effects against published figures, SciPy's quadrature, mpmath and plain simulation."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from conftest import ECMO, zipf_counts
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate, special, stats

import bayes_smooth as bs
from bayes_smooth.priors.hyperpriors import FlatEntropy
from bayes_smooth.quantities.grammar import as_inequalities

DRIFT = {"g": [50, 30, 15, 5], "h": [55, 30, 15, 0]}
TABLE = pd.DataFrame([[9, 4, 0, 6], [3, 7, 2, 5], [1, 1, 8, 4]], list("ghi"), list("abcd"))
# The example of the ndd package.
NDD = bs.as_counts([4, 12, 4, 5, 3, 1, 5, 1, 2, 2, 2, 2, 11, 3, 4, 12, 12, 1, 2], 100)


def row(counts, text, prior=0.5, **settings):
    (only,) = bs.effect(counts, text, [prior], **settings).to_frame().itertuples()
    return only


def exactly(*values):
    return approx(values, abs=1e-6)


def test_the_ecmo_trial():
    difference = row(ECMO, "died[control] - died[ecmo]")
    assert (difference.median, difference.lower, difference.upper) == exactly(
        0.3572227, 0.0594198, 0.6646634
    )
    odds = row(ECMO, "logit(died[ecmo]) - logit(died[control])")
    assert (odds.lower, odds.upper) == exactly(-9.5423272, -0.4074680)
    assert (odds.method, odds.mcse) == ("exact", 0)
    result = bs.sensitivity(ECMO, "died[control] - died[ecmo] > 0.1", priors=[0.5, 1])
    assert result.claims[0].probabilities["α = 0.5"] == approx(0.9553346, abs=1e-6)
    (alpha,) = result.tipping_alphas
    control, ecmo = stats.beta(4 + alpha, 6 + alpha), stats.beta(alpha, 9 + alpha)
    assert ecmo.expect(lambda rate: control.sf(rate + 0.1)) == approx(0.95, abs=1e-6)


def test_the_prior_decides_the_odds_ratio_and_not_a_large_trial():
    text = "logit(died[ecmo]) - logit(died[control])"
    assert bs.effect(ECMO, text, ["jeffreys", "hierarchical"]).verdict == "sensitive"
    large = pd.DataFrame(ECMO).T * 100 + 50
    assert bs.effect(large, text, ["jeffreys", "hierarchical"]).verdict == "robust"


def test_a_learned_alpha_is_integrated_out_to_its_far_tail():
    log_alpha = np.linspace(-25, 12, 1500)
    a = np.exp(log_alpha)
    evidence = special.betaln(4 + a, 6 + a) + special.betaln(a, 9 + a) - 2 * special.betaln(a, a)
    weight = special.softmax(evidence + stats.norm.logpdf(log_alpha, -np.log(2) / 2, 2))
    shapes = np.array([a, 9 + a, 4 + a, 6 + a])
    means = [1, -1, -1, 1] @ special.digamma(shapes)
    second = weight @ (special.polygamma(1, shapes).sum(axis=0) + means**2)
    found = row(ECMO, "logit(died[ecmo]) - logit(died[control])", "hierarchical")
    assert (found.mean, found.sd) == exactly(
        weight @ means, np.sqrt(second - (weight @ means) ** 2)
    )
    control = stats.beta.ppf((np.arange(200)[:, None] + 0.5) / 200, 4 + a, 6 + a)
    below = stats.beta.cdf(special.expit(special.logit(control) + found.lower), a, 9 + a)
    assert below.mean(axis=0) @ weight == approx(0.025, abs=1e-6)


def test_the_plug_in_of_haldane_and_anscombe():
    found = row([[0, 10], [5, 5]], "logit(0[0]) - logit(0[1])")
    assert (found.mean, found.sd, found.plug_in) == exactly(-4.266511, 2.330966, -3.044522)


def test_the_best_arm_and_its_loss():
    arms = pd.DataFrame({"won": [10, 15, 12], "lost": [90, 85, 88]}, list("abc"))
    table = bs.effect(arms, ["best(won)", "loss(won[b])"], 1).to_frame()
    assert list(table["quantity"]) == [
        "best(won)[a]",
        "best(won)[b]",
        "best(won)[c]",
        "loss(won[b])",
    ]
    assert tuple(table["mean"]) == exactly(0.0971046, 0.6645701, 0.2383253, 0.0101666)


@pytest.mark.parametrize("n_hopeless", [0, 10])
@pytest.mark.parametrize(
    ("claim", "wanted"),
    [
        ("best(0[0]) >= 1", 5 / 6),
        ("best(0[0]) < 1", 1 / 6),
        ("1 - best(0[0]) > 0", 1 / 6),
        ("best(0[0]) > best(0[1])", 5 / 6),
        ("loss(0[0]) <= 0", 5 / 6),
        ("0 < loss(0[0])", 1 / 6),
        ("loss(0[0]) < 0", 0),
        ("loss(0[0]) >= 0", 1),
    ],
)
def test_claims_at_values_that_have_mass(claim, wanted, n_hopeless):
    posterior = bs.fit([[1, 0], [0, 1]] + [[0, 10**6]] * n_hopeless)
    (inequality,) = as_inequalities(claim, posterior.counts)
    assert inequality.probability(posterior.solution, 0) == approx(wanted, abs=0.02)


def test_a_scaled_event_is_still_read_by_its_mean():
    result = bs.effect(ECMO, ["100 * best(died[ecmo])", "1 - best(died[ecmo])"], "jeffreys")
    assert "has the mean 1.07 under" in result.summary
    assert result.table[["lower", "median", "upper"]].values.tolist() == [[0, 0, 0], [1, 1, 1]]


def test_a_vast_arm_against_a_tiny_one():
    found = row([[2, 3], [4 * 10**8, 6 * 10**8], [10**8, 9 * 10**8]], "best(0[0])", 1)
    assert found.mean == approx(stats.beta.sf(0.4, 3, 4), abs=1e-6)


def test_many_arms_are_simulated():
    table = bs.effect([[5, 5]] * 12, "best(0[3])", 1).to_frame()
    assert table["mean"].item() == approx(1 / 12, abs=4 * table["mcse"].item())
    assert 0 < table["mcse"].item() < 0.002


def test_entropy_and_nsb():
    table = bs.effect(NDD, "entropy", [0.5, 1, "nsb"]).to_frame()
    assert tuple(table[["mean", "sd"]][:2].values.ravel()) == exactly(
        3.522177, 0.093866, 3.906313, 0.072175
    )
    assert tuple(table[["mean", "sd"]].iloc[2]) == approx((2.80609, 0.1195), abs=1e-4)
    assert "nsb" in set(bs.effect([3, 1, 0], "exp(entropy)").to_frame()["prior"])
    assert bs.fit(NDD, "nsb").alpha_posterior.mean == np.inf


@pytest.mark.parametrize("d", [2, 100, 10**9])
def test_the_nsb_hyperprior(d):
    def density(alpha):
        slope = d * mpmath.psi(1, d * alpha + 1) - mpmath.psi(1, alpha + 1)
        return float(mpmath.log(alpha * slope / mpmath.log(d)))

    log_alpha, hyperprior = np.linspace(-60, 40, 21), FlatEntropy(d)
    with mpmath.workdps(60):
        wanted = [density(mpmath.exp(at)) for at in log_alpha]
    assert hyperprior.log_density(log_alpha) == approx(wanted, abs=1e-6)
    drawn = hyperprior.draw(np.random.default_rng(0), 2000)
    entropy = special.digamma(d * drawn + 1) - special.digamma(drawn + 1)
    assert stats.kstest(entropy / np.log(d), "uniform").pvalue > 0.01


def test_mutual_information():
    found = row([[1, 2, 3], [6, 5, 4]], "mutual_information")
    assert (found.mean, found.plug_in) == approx((0.06174483, 0.02476033), abs=1e-8)  # R's entropy
    joint = np.random.default_rng(0).dirichlet(np.array([1, 2, 3, 6, 5, 4]) + 0.5, 50_000)
    joint = joint.reshape(-1, 2, 3)
    product = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    values = special.rel_entr(joint, product).sum(axis=(1, 2))
    assert (found.sd, found.upper) == approx((values.std(), np.quantile(values, 0.975)), rel=0.03)


def test_the_plug_in_psi_and_where_it_crosses_its_thresholds():
    table = bs.effect(DRIFT, "psi(g, h)", [0.5, 1]).to_frame()
    assert tuple(table["plug_in"]) == exactly(0.122172, 0.090639)
    result = bs.sensitivity(DRIFT, ["psi(g, h) > 0.25", "psi(g, h) > 0.1"], priors=[0.5, 1])
    assert sum((claim.plug_in_alphas for claim in result.claims), ()) == exactly(0.037055, 0.809442)
    assert "The plug-in value crosses 0.25 at α = 0.0371" in result.summary
    assert "Monte Carlo error is 0.003" in result.summary


def test_centred_log_ratios():
    table = bs.effect([9, 2, 4, 0], [f"clr({j})" for j in range(4)], 0.5).to_frame()
    assert tuple(table["mean"]) == exactly(1.616174, 0.121593, 0.807307, -2.545074)
    assert tuple(table["plug_in"]) == exactly(1.256664, -0.078337, 0.509449, -1.687775)


def js(p, q):
    return (stats.entropy(p, (p + q) / 2) + stats.entropy(q, (p + q) / 2)) / 2


logit = special.logit
# Each takes θ of the three groups, as category × draw; the flag says whether it must be exact.
FORMULAS = {
    "a[g] + b[g]": (lambda g, h, i: g[0] + g[1], True),
    "(a + b)[g] - (a + b)[h]": (lambda g, h, i: g[0] + g[1] - h[0] - h[1], True),
    "(a + b - d)[g]": (lambda g, h, i: g[0] + g[1] - g[3], True),
    "(2 * a + 3 * b)[h] - 1": (lambda g, h, i: 2 * h[0] + 3 * h[1] - 1, True),
    "a[g] / d[g]": (lambda g, h, i: g[0] / g[3], True),
    "a[h] / a[g]": (lambda g, h, i: h[0] / g[0], True),
    "100 * (b[g] - b[h]) / b[h]": (lambda g, h, i: 100 * (g[1] / h[1] - 1), True),
    "(1 - a[g]) / (1 - a[h])": (lambda g, h, i: (1 - g[0]) / (1 - h[0]), True),
    "log2(c[g] / c[h])": (lambda g, h, i: np.log2(g[2] / h[2]), True),
    "(logit(b) - logit(a))[g]": (lambda g, h, i: logit(g[1]) - logit(g[0]), True),
    "odds(a[h]) / odds(a[g])": (lambda g, h, i: np.exp(logit(h[0]) - logit(g[0])), True),
    "log(a / b)[g] - log(a / b)[h]": (lambda g, h, i: np.log(g[0] / g[1] / h[0] * h[1]), True),
    "(a / (a + b))[g]": (lambda g, h, i: g[0] / (g[0] + g[1]), True),
    "unseen[g] - b[g]": (lambda g, h, i: g[2] - g[1], True),
    "loss(b[g])": (lambda g, h, i: np.max([g[1], h[1], i[1]], axis=0) - g[1], True),
    "a[g] - (a[h] + a[i]) / 2": (lambda g, h, i: g[0] - (h[0] + i[0]) / 2, False),
    "((a + b) / (b + d))[g]": (lambda g, h, i: (g[0] + g[1]) / (g[1] + g[3]), False),
    "entropy[g] - entropy[h]": (lambda g, h, i: stats.entropy(g) - stats.entropy(h), False),
    "1 - simpson[g]": (lambda g, h, i: 1 - (g**2).sum(axis=0), False),
    "1 / simpson[i]": (lambda g, h, i: 1 / (i**2).sum(axis=0), False),
    "kl(h, g)": (lambda g, h, i: stats.entropy(h, g), False),
    "js(g, i)": (lambda g, h, i: js(g, i), False),
    "psi(h, i)": (lambda g, h, i: stats.entropy(h, i) + stats.entropy(i, h), False),
    "(clr(a) - clr(b))[g]": (lambda g, h, i: np.log(g[0] / g[1]), True),
    "clr(b[h])": (lambda g, h, i: np.log(h[1]) - np.log(h).mean(axis=0), False),
}


@pytest.mark.parametrize("text", FORMULAS)
def test_each_quantity_against_numpys_draws(text):
    formula, is_exact = FORMULAS[text]
    alpha, rng = np.array([1, 2, 0.5, 1.5]), np.random.default_rng(1)
    a = TABLE.to_numpy() + alpha
    values, found = (
        formula(*(rng.dirichlet(each, 100_000).T for each in a)),
        row(TABLE, text, alpha),
    )
    assert (found.method == "exact", found.mcse == 0) == (is_exact, is_exact)
    assert found.mean == approx(values.mean(), abs=0.02 * values.std())
    assert found.sd == approx(values.std(), rel=0.04)
    for bound, chance in ((found.lower, 0.025), (found.median, 0.5), (found.upper, 0.975)):
        assert (values < bound).mean() - 0.007 < chance < (values <= bound).mean() + 0.007
    assert found.plug_in == approx(formula(*(a / a.sum(axis=1, keepdims=True))))


COUNT = st.sampled_from([0, 1, 3, 40, 10**4, 10**8])


@given(st.tuples(COUNT, COUNT, COUNT, COUNT), st.sampled_from([0.3, 1, 50]))
def test_an_interval_of_a_difference_has_its_probability(x, alpha):
    found = row([x[:2], x[2:]], "0[0] - 0[1]", alpha)
    first, second = (stats.beta(x[k] + alpha, x[k + 1] + alpha) for k in (0, 2))
    p = (np.arange(2000) + 0.5) / 2000
    if first.std() > second.std():
        below = first.cdf(second.ppf(p) + found.lower).mean()
    else:
        below = second.sf(first.ppf(p) - found.lower).mean()
    assert below == approx(0.025, abs=3e-4)


@pytest.mark.parametrize(
    ("text", "greatest_first"),
    [
        ("a - b", lambda second, at: second + at),
        ("logit(a) - logit(b)", lambda second, at: special.expit(logit(second) + at)),
    ],
)
def test_two_cells_of_one_group_to_six_places(text, greatest_first):
    found = row({"a": 2, "b": 5, "c": 0}, text)

    def chance(second):
        return stats.beta.cdf(greatest_first(second, found.upper) / (1 - second), 2.5, 0.5)

    below, _ = integrate.quad(lambda b: stats.beta.pdf(b, 5.5, 3) * chance(b), 0, 1, limit=500)
    assert below == approx(0.975, abs=1e-6)


@pytest.mark.parametrize(
    ("below", "prior", "has_mean", "has_sd"),
    [
        (0, 1, False, False),
        (0, 1.01, True, False),
        (1, 1, True, False),
        (1, 1.01, True, True),
        (0, "hierarchical:median=100,log_sd=0.1", False, False),  # α < 1 is unlikely, yet possible
        (1, "hierarchical", True, False),
        (2, "hierarchical", True, True),
    ],
)
def test_a_ratio_has_only_the_moments_that_exist(below, prior, has_mean, has_sd):
    found = row([[5, 5], [below, 9]], "0[0] / 0[1]", prior)
    assert (np.isfinite(found.mean), np.isfinite(found.sd)) == (has_mean, has_sd)
    assert ("exists" in found.note) != has_sd
    assert np.isfinite([found.lower, found.median, found.upper]).all()


def test_which_moments_exist_in_harder_cases():
    assert row([[5, 5], [1, 9]], "0[0] / 0[1]", 1).mean == approx(6 / 12 * 11 / 1)
    assert row([[5, 0], [4, 9]], "odds(0[0]) / odds(0[1])").note == "no mean or sd exists"
    assert row([0, 0, 9], "0 / (0 + 1)").note == ""
    assert row([0, 0, 0, 9], "(0 + 1) / (1 + 2)").note == "no mean or sd exists"
    assert row([9, 0], "log(1)", "nsb").note == "no mean or sd exists"
    assert row([9, 1, 0], "log(2)", "nsb").note == "no sd exists"
    assert row([[9, 1, 0], [4, 4, 0]], "log(2[0])", "pooled").note == "no mean or sd exists"


def test_logs_of_unseen_categories_under_the_heavy_tailed_prior():
    counts = np.pad(zipf_counts(30, 200), (0, 30))
    posterior, found = bs.fit(counts, "heavy-tailed"), row(counts, "log(59)", "heavy-tailed")
    assert found.lower == approx(posterior.interval(log=True)[59, 0].item(), rel=0.1)
    assert not found.mean < 2 * found.lower


def test_a_billion_categories_keep_their_exact_moments():
    counts = bs.as_counts([30, 20, 5, 1, 1], 10**9)
    found = row(counts, "entropy", "nsb")
    assert found.mean == approx(bs.fit(counts, "nsb").entropy.item())
    assert found.lower < found.median < found.upper
    assert "approximate" in found.method
    with pytest.raises(bs.InputError, match="limit"):
        bs.effect(bs.as_counts([[3, 1], [1, 2]], 10**9), "js(0, 1)")


def test_the_monte_carlo_error_is_the_spread_between_seeds():
    rows = [
        row(np.pad(zipf_counts(40, 90), (0, 20_000)), "simpson", 1e-3, seed=s) for s in range(4)
    ]
    assert 0.1 < np.std([each.upper for each in rows], ddof=1) / rows[0].mcse < 3
    assert row(DRIFT, "js(g, h)", seed=3) == row(DRIFT, "js(g, h)", seed=3)


def test_the_worst_case_of_an_effect():
    result = bs.sensitivity(ECMO, "died[control] - died[ecmo] > 0.1", priors=[1, 2])
    least = stats.beta(2, 9).expect(lambda rate: stats.beta.sf(rate + 0.1, 4, 8))
    assert result.claims[0].worst_case == approx((least, stats.beta.sf(0.1, 6, 6)), abs=1e-6)


def test_intervals_cover_a_known_truth():
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        rates = rng.beta(0.5, 0.5, 2)
        x = rng.binomial(15, rates)
        found = row(np.column_stack([x, 15 - x]), "0[0] / 0[1]", level=0.8)
        covered.append(found.lower < rates[0] / rates[1] < found.upper)
    assert np.mean(covered) == approx(0.8, abs=0.1)
