"""The sampled route, the verdict, the audit and calibration."""

import numpy as np
import pytest
from conftest import RATS, TWELVE, grouped_counts, zipf_counts
from pytest import approx
from scipy import stats

import bayes_smooth as bs
from bayes_smooth.mcmc import gamma_poisson, nuts
from bayes_smooth.mcmc.diagnostics import Attempt
from bayes_smooth.mcmc.models import fixed, hierarchical
from bayes_smooth.priors.hyperpriors import LogNormal
from bayes_smooth.reporting.answers import answers

SPARSE = np.pad(zipf_counts(100, 300), (0, 900))
X = np.array(TWELVE)
SHORT_TRACE = bs.fit(TWELVE, 2).draws(20)


@pytest.mark.parametrize(
    ("counts", "prior"),
    [
        (SPARSE, 0.001),
        (SPARSE, 1e6),
        (SPARSE, np.geomspace(1e-3, 10, 1000)),
        (SPARSE, "hierarchical"),
        ([0, 0], 0.001),
        ([0, 0, 0], "hierarchical"),
        ([10**9, 0], 0.001),
        ([6 * 10**8, 4 * 10**8, 1, 0], "hierarchical:shape=1,rate=1"),
        (bs.as_counts(zipf_counts(10**4, 10**9), 10**6), "jeffreys"),
        ([[500, 500], [4, 0], [0, 4], [4, 0]], "hierarchical"),
        (TWELVE, bs.priors.hierarchical(base=np.arange(12, 0, -1))),
        (zipf_counts(2000, 1500), "heavy-tailed"),
        (grouped_counts(6, 60, 40, 30), "pooled"),
        ([[50, 0], [0, 50]], "pooled:median=50,log_sd=0.05"),
    ],
)
def test_the_sampler_holds(counts, prior):
    result = bs.verify(counts, prior)
    assert (result.verdict, result.diagnostics.divergences) == ("agrees", 0)
    assert np.isfinite(result.to_frame()[["exact", "sampled", "mcse"]]).all(axis=None)


@pytest.mark.parametrize(
    ("counts", "prior"),
    [
        ([3, 1, 0], 1e-300),
        ([3, 1, 0], 1e40),
        ([6 * 10**14, 3 * 10**14], 1),
        ([6 * 10**14, 3 * 10**14], "hierarchical"),
    ],
)
def test_further_out_it_is_never_wrong(counts, prior):
    assert bs.verify(counts, prior, draws=50).verdict != "disagrees"


def test_it_compiles_once_and_repeats_itself():
    first = bs.verify(TWELVE, 0.5, seed=3)
    compiled = nuts._compiled.cache_info().misses
    assert "merged into" in bs.verify(SPARSE, 2).sampled
    assert nuts._compiled.cache_info().misses == compiled
    assert first.to_frame().equals(bs.verify(TWELVE, 0.5, seed=3).to_frame())


def test_a_short_run_is_inconclusive():
    result = bs.verify(TWELVE, 0.5, draws=30)
    assert result.verdict == "inconclusive"
    assert "effective draws" in result.reason


@pytest.mark.parametrize(("counts", "alpha"), [(SPARSE, 0.5), (TWELVE, 0.001)])
def test_alpha_off_by_a_tenth_disagrees(monkeypatch, counts, alpha):
    assert bs.verify(counts, alpha).detectable_error < 0.1
    honest = fixed.sample_log_gamma
    monkeypatch.setattr(fixed, "sample_log_gamma", lambda x, a, *rest: honest(x, 1.1 * a, *rest))
    assert bs.verify(counts, alpha).verdict == "disagrees"


@pytest.mark.parametrize(
    "rounded", [lambda p: p, lambda p: p.round(4), lambda p: [f"{v:.3g}" for v in p]]
)
@pytest.mark.parametrize(
    ("claimed", "cause", "words"),
    [
        ((X + 2) / 72, None, "All 12"),
        ((X + 1) / 60, "mode", "mode"),
        ((X + 2) / 50, "denominator", "α in place of αd"),
        ((X + 2) / 64, "d", "8 in place of 12"),
        ((X + 2.2) / 74.4, "alpha", "α = 2.2"),
        ((X / 48 + 2) / 25, "proportions", "proportions"),
        (X / 48, "raw", "no smoothing"),
        (np.roll((X + 2) / 72, 1), "unknown", "No common mistake"),
    ],
)
def test_audit_names_the_mistake(claimed, cause, words, rounded):
    result = bs.verify(TWELVE, 2, rounded(claimed), trace=SHORT_TRACE)
    assert result.audit.cause == cause
    assert words in result.summary
    assert result.verdict == ("inconclusive" if cause is None else "disagrees")


def test_audit_of_published_figures():
    # Jurafsky and Martin, Speech and Language Processing, ch. 3: words after "i", with V = 1,446.
    counts = bs.as_counts({"i": 5, "want": 827, "to": 0, "eat": 9, "others": 1692}, 1446)
    printed = {"want": 0.21, "i": 0.0015, "to": 0.00025, "eat": 0.0025}
    assert bs.verify(counts, 1, printed).verdict == "agrees"
    assert bs.verify(counts, 1, printed | {"eat": 0.0026}).verdict == "disagrees"


@pytest.mark.parametrize(("prior", "simulations"), [(0.001, 100), ("hierarchical", 60)])
def test_calibration_passes(prior, simulations):
    assert bs.verify(TWELVE, prior, sbc=simulations).calibration.verdict == "agrees"


@pytest.mark.slow
def test_calibration_fails_wrong_fixed_models(monkeypatch):
    honest = fixed.sample_log_gamma

    def calibrated(x_factor, alpha_factor):
        def wrong(x, alpha, attempt):
            return honest(x * x_factor, alpha * alpha_factor, attempt)

        monkeypatch.setattr(fixed, "sample_log_gamma", wrong)
        return bs.verify([3, 2, 1, 0], 0.5, draws=10, sbc=200).calibration

    assert calibrated(1, 4).verdict == "disagrees"
    assert calibrated(0, 1).to_frame()["uniform"].tolist() == [True, True, False]


@pytest.mark.slow
def test_calibration_fails_wrong_hierarchical_models(monkeypatch):
    honest = hierarchical.sample_log_alpha

    def ignoring(counts, *rest, **options):
        return honest(bs.as_counts([0] * counts.d), *rest, **options)

    def misplaced(counts, relative, _, *rest, **options):
        return honest(counts, relative, LogNormal(50, 1), *rest, **options)

    for wrong in (ignoring, misplaced):
        monkeypatch.setattr(hierarchical, "sample_log_alpha", wrong)
        result = bs.verify([5, 4, 3, 2, 1, 0], bs.priors.hierarchical(0.5, 1), draws=10, sbc=60)
        assert result.calibration.verdict == "disagrees"


@pytest.mark.parametrize("sampler", ["NUTS", "Metropolis"])
def test_the_gammas_have_their_posterior(sampler):
    x, alpha = np.array([0, 0, 0, 0, 1, 4, 10**9]), np.array([1e-3, 0.3, 0.99, 1e6, 1e-3, 0.5, 1])
    if sampler == "NUTS":
        log_g = gamma_poisson.sample_log_gamma(x, alpha, Attempt(5000, 0)).draws.reshape(-1, 7)
    else:
        log_g = gamma_poisson.step_log_gamma(
            x, np.tile(alpha, (20_000, 1)), np.random.default_rng(0)
        )
    levels = stats.loggamma.cdf(log_g + np.log(2), x + alpha)
    for level in (0.025, 0.25, 0.5, 0.75, 0.975):
        assert (levels < level).mean(axis=0) == approx(
            level, abs=0.04 * np.sqrt(level * (1 - level))
        )


def test_claims_are_sampled_wherever_their_cells_lie():
    table = np.pad(grouped_counts(40, 90, 150, 60), [(0, 0), (0, 300)])
    claims = ["7[11] > 8[23]", "389[5] < 0.001", "unseen[3] < 0.53", "entropy[2] > 4"]
    result = bs.verify(table, "jeffreys", claims=claims)
    rows = result.table.query("statistic == 'probability'")
    told = bs.sensitivity(table, claims[:3], priors=["jeffreys"]).claims
    assert result.verdict == "agrees"
    assert rows["exact"].tolist() == approx([each.probabilities["jeffreys"] for each in told])
    assert rows["sampled"].between(0.01, 0.99).all()
    assert "Not confirmed: the other" in result.summary
    assert "“entropy[2] > 4”, which needs too many cells" in result.summary


def test_claims_between_cells_that_underflow():
    result = bs.verify([[9, 0, 0], [4, 0, 0]], 1e-5, claims=["1[0] > 2[1]", "0[0] > 0[1]"])
    assert result.verdict == "agrees"
    chances = result.table.query("statistic == 'probability'")["exact"].tolist()
    assert chances == approx([0.5, 0.5], abs=0.01)


@pytest.mark.parametrize("prior", ["jeffreys", "nsb"])
def test_effects_of_the_whole_table_are_confirmed(prior):
    effects = ["mi", "psi(0, 1)", "best(0[0])", "loss(0[1])", "clr(2[0])", "unseen[1]"]
    table = [[9, 2, 4, 1], [3, 5, 0, 0]]
    result = bs.verify(table, prior, effects=effects, claims=["mi > 0.1", "loss(0[0]) > 0"])
    assert result.verdict == "agrees"
    wanted = {f"“{text}”" for text in [*effects, "mi > 0.1", "loss(0[0]) > 0"]}
    assert wanted <= set(result.table["category"])


def test_effects_that_the_draws_cannot_give_are_not_confirmed():
    table = [[9, 2, 4], [3, 5, 1]]
    trace = bs.fit(table).to_datatree(log_likelihood=False)
    result = bs.verify(table, effects=["mi", "2[0] / 2[1]"], trace=trace)
    assert result.verdict == "agrees"
    assert [gap[:16] for gap in result.unconfirmed] == ["the effect “mi”,", "the mean of “2[0"]


def test_a_weak_strength_is_no_wider_than_it_should_be():
    """With few tables, most of the spread of the nominal strength is the base's own."""
    rng, base = np.random.default_rng(0), 1 / np.arange(1, 201)
    table = rng.multinomial(120, rng.dirichlet(3 * base / base.sum(), 6))
    row = bs.verify(table, "pooled").table.query("category == 'log strength'").iloc[1]
    assert (row["statistic"], row["sampled"]) == ("sd", approx(row["exact"], rel=0.06))


def test_a_report_says_what_was_not_confirmed():
    whole, part = (bs.analyse(x, claims=claim) for x, claim in (([9, 2], "0 > 1"), (RATS, None)))
    assert answers(whole)[-1].headline == "Yes."
    assert all("probability" in set(v.table["statistic"]) for v in whole.verifications.values())
    assert answers(part)[-1].headline == "Yes, as far as it sampled."
    assert (
        "Not confirmed: the other 47 groups; under pooled, the saddle" in answers(part)[-1].detail
    )


@pytest.mark.parametrize("seed", range(4))
def test_no_chain_is_lost_at_a_large_alpha(seed):
    for counts in ([315, 108, 101, 32], [10**7, 10**7], bs.as_counts([3, 1], 10**6)):
        assert bs.verify(counts, "hierarchical", seed=seed).verdict == "agrees"


@pytest.mark.parametrize(
    ("counts", "claimed", "verdict"),
    [
        ([540, 123, 334], ["0.5", "0.124", "0.335"], "inconclusive"),
        ([49, 29, 19, 2], [0.5, 0.3, 0.2, 0.03], "disagrees"),
        ([50, 30, 20, 0], [0.5, 0.3, 0.2, 0], "inconclusive"),
        ([3, 1], [0.7, 0.3], "agrees"),
    ],
)
def test_coarse_rounding_hides_no_mistake(counts, claimed, verdict):
    assert bs.verify(counts, 1, claimed, draws=10).audit.verdict == verdict
