"""The advice, and the first screen that speaks from it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import RATS, zipf_counts
from pytest import approx
from scipy import stats

import bayes_smooth as bs
from bayes_smooth.reporting.answers import answers
from bayes_smooth.reporting.document import Table
from bayes_smooth.reporting.sections import sections
from benchmarks.truths import SETTINGS


def screen(counts, **options):
    analysis = bs.analyse(counts, sample=False, **options)
    return analysis, {answer.section: answer for answer in answers(analysis)}


def test_no_events_leave_the_claim_to_the_prior():
    analysis, said = screen({"event": 0, "none": 30}, claims="event < 0.05")
    assert (analysis.advice, analysis.chosen) == ("any", "jeffreys")
    assert said["priors"].headline == "The data cannot choose."
    assert said["sensitivity"].headline == "Yes: the claim turns on the prior."


@pytest.mark.parametrize(("rate", "verb"), [(0.45, "does not conflict"), (0.05, "conflicts")])
def test_an_informative_prior_is_checked_and_never_recommended(rate, verb):
    counts = {"yes": 9, "no": 11}
    own = bs.priors.informative({"yes": rate, "no": 1 - rate}, 500)
    analysis, said = screen(counts, priors=[own])
    assert analysis.chosen == "jeffreys"
    assert f"{verb} with the data, and holds 96% of the weight" in said["priors"].detail


def test_a_prior_made_from_the_result_fits_best_and_is_still_barred():
    counts = zipf_counts(40, 2000)
    priors = {"jeffreys": "jeffreys", "made": counts + 0.5, "heavy": 50}
    result = bs.compare(counts, priors)
    assert (result.best, result.advice.prior) == ("made", "jeffreys")
    assert result.advice.barred == ("made", "heavy")
    assert "made is not recommended" in result.summary
    assert bs.compare(counts, [3, 5]).advice.status == "withheld"


@pytest.mark.parametrize("n", [10, 100, 10**6])
def test_a_proportion_always_gets_the_default(n):
    for x in (0, 1, n // 2, n):
        advice = bs.compare([x, n - x]).advice
        assert (advice.status, advice.prior) == ("any", "jeffreys")


def test_suppressed_counts_get_no_advice():
    counts = zipf_counts(3000, 40_000)
    analysis, said = screen(counts * (counts >= 5))
    assert (analysis.advice, analysis.chosen) == ("withheld", "jeffreys")
    assert "No count is below 5" in said["priors"].detail
    assert bs.compare(counts * (counts >= 5)).summary.startswith("No advice")


def test_a_stray_small_count_does_not_hide_suppression():
    counts = zipf_counts(3000, 40_000)
    result = bs.compare(np.append(counts * (counts >= 5), 1), [0.5, 1])
    assert "Hardly any count is below 5" in result.summary
    for complete in (counts, np.random.default_rng(0).poisson(30, 3000)):
        assert bs.compare(complete, [0.5, 1]).advice.reason != "suppressed"


def test_a_floor_that_is_not_the_commonest_count_is_noticed():
    counts = np.concatenate([[10] * 5, [11] * 9, [12] * 6, np.arange(13, 60), [0] * 50])
    assert bs.compare(counts, [0.5, 1]).advice.reason == "suppressed"
    deep = zipf_counts(100, 20_000)  # its smallest counts thin out
    assert bs.compare(deep, [0.5, 1]).advice.reason != "suppressed"


def test_a_tight_hyperprior_is_the_users_own_expectation():
    tight = bs.priors.hierarchical(median=10_000, log_sd=0.01)
    advice = bs.compare([100] * 30, ["jeffreys", tight]).advice
    assert (advice.prior, advice.barred) == ("jeffreys", ("hierarchical",))


def test_none_of_the_users_priors_passes_for_the_default():
    for priors in ([0.01, 0.02], [0.02, 0.01]):
        result = bs.compare([9, 11], priors)
        assert result.advice.prior == "α = 0.02"
        assert "a fixed default" not in result.summary


def test_a_small_table_needs_more_evidence():
    result = bs.compare([98, 105, 95, 102, 110, 90])
    assert result.advice.status == "any" and "can be luck" in result.summary
    assert bs.compare([1000, 0, 0, 0, 0, 0]).advice.status == "recommended"


HOSPITALS = {f"h{i}": {"died": 8 + i % 5, "lived": 192 - i % 5} for i in range(19)}


def test_an_outlying_group_is_not_pooled_away(tmp_path):
    counts = HOSPITALS | {"new": {"died": 4, "lived": 6}}
    analysis, said = screen(counts, claims=["died[new] > 0.1", "died[h0] < 0.07"])
    assert "“new” is unlike the other groups" in said["priors"].detail
    assert [claim.verdict for claim in analysis.sensitivity.claims] == ["sensitive", "robust"]
    assert bs.effect(counts, "died[new]").verdict == "sensitive"
    bs.save(analysis.comparison, tmp_path / "saved.nc")
    assert bs.load(tmp_path / "saved.nc").advice.outliers == ("new",)
    assert bs.compare(HOSPITALS).advice.reason == "one distribution"


def trials(events, sizes):
    pairs = enumerate(zip(events, sizes, strict=True), 1)
    return {f"g{i}": {"yes": x, "no": n - x} for i, (x, n) in pairs}


@pytest.mark.parametrize("events", range(5, 11))
def test_one_distribution_never_serves_beside_a_gross_outlier(events):
    counts = trials([500, 510, 490, 505, 495, events], [10_000] * 5 + [20])
    advice = bs.compare(counts).advice
    assert advice.reason == ""
    assert advice.prior == "jeffreys" or advice.outliers == ("g6",)
    assert "“g6” runs from" in bs.sensitivity(counts).summary


def test_rare_events_raise_no_false_outliers():
    advice = bs.compare(trials([2, 3, 1, 12], [10_000] * 4)).advice
    assert (advice.prior, advice.outliers) == ("pooled", ())


def test_the_page_gives_an_outlier_the_estimate_that_it_advises():
    analysis, _ = screen(HOSPITALS | {"new": {"died": 4, "lived": 6}})
    table = next(block for block in sections(analysis)[0].blocks if isinstance(block, Table))
    assert table.frame[["group", "mean"]].values.tolist() == [["new", pytest.approx(4.5 / 11)]]


def test_a_claim_leads_with_its_probability_under_the_prior_shown():
    _, said = screen({"event": 0, "none": 30}, claims="event < 0.05")
    chance = stats.beta.cdf(0.05, 0.5, 30.5)
    opening = f"Under jeffreys, the probability of “event < 0.05” is {chance:.0%}."
    assert said["sensitivity"].detail.startswith(opening)
    (claim,) = bs.sensitivity([0, 30], "0 < 0.0615").claims  # 0.94997
    assert "is just under 95%." in claim.describe("jeffreys")


def test_effect_judges_among_the_same_priors_as_the_report():
    quantity = "died[h4] - died[h0]"
    analysis, _ = screen(HOSPITALS, effects=quantity)
    alone = bs.effect(HOSPITALS, quantity)
    assert alone.rejected and alone.summary == analysis.effects.summary
    assert "under laplace" in alone.describe(quantity, "laplace")
    assert bs.effect(HOSPITALS, quantity, ["laplace", "pooled"]).rejected == ()


def test_one_prior_that_fails_its_check_shows_no_robustness():
    rng = np.random.default_rng(0)
    base = np.arange(1.0, 201) ** -1.2
    counts = rng.multinomial(1000, rng.dirichlet(300 * base / base.sum(), 8))
    analysis, said = screen(counts)
    assert (said["sensitivity"].headline, said["sensitivity"].tone) == ("No.", "good")
    failed = replace(analysis.check, table=analysis.check.table.assign(flagged=True))
    said = {each.section: each for each in answers(replace(analysis, check=failed))}
    assert said["sensitivity"].headline.startswith("Hard to say")


def test_a_higher_floor_is_noticed_too():
    counts = 1000 // np.arange(1, 1001)
    assert bs.compare(counts * (counts >= 10), [0.5, 1]).advice.reason == "suppressed"


def test_empty_groups_do_not_make_a_prior_heavy():
    assert (
        bs.sensitivity([[900, 100], [500, 500], *[[0, 0]] * 3], priors=[0.5, 1]).summary.count(
            "harmless"
        )
        == 0
    )


@pytest.mark.parametrize(("d", "n"), [(15, 300), (300, 2000)])
def test_alike_groups_need_one_distribution(d, n):
    rng = np.random.default_rng(0)
    rates = rng.dirichlet(np.full(d, 2))
    counts = rng.multinomial(n, rates, 6)
    assert bs.compare(counts).summary.startswith("One distribution serves")
    differing = rng.multinomial(n, rng.dirichlet(n * rates, 6))
    assert bs.compare(differing).summary.startswith("Use pooled")


@pytest.mark.parametrize("events", [0, 1])
def test_a_rare_event_fits_and_its_rate_depends_on_the_prior(events):
    counts = {"event": events, "none": 10**6}
    _, said = screen(counts)
    assert said["checks"].headline == "Yes."
    assert said["sensitivity"].tone == "warn" and "“event” runs from" in said["sensitivity"].detail
    assert bs.check(counts, [30, 70]).verdict == "rejected"


def test_the_rats_fit_only_with_pooling():
    analysis, said = screen(pd.DataFrame(RATS, columns=["ill", "well"]), effects="ill[69]")
    assert (analysis.advice, analysis.chosen) == ("recommended", "pooled")
    assert (said["checks"].headline, said["checks"].tone) == ("Only with pooling.", "warn")
    assert "rules out laplace" in analysis.comparison.summary  # which leave-one-out cannot
    assert "add-one" not in said["effects"].detail  # the data reject it


def test_over_its_own_vocabulary_the_scores_are_those_of_held_out_observations():
    rates = np.arange(1.0, 3001) ** -1.1
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(3000 * rates / rates.sum() + 1e-9, 2)
    training, held_out = rng.multinomial(6000, truth), rng.multinomial(600_000, truth)
    is_seen = training.any(axis=0)
    training, held_out = training[:, is_seen], held_out[:, is_seen]
    result = bs.compare(training, [0.1, 0.5, 3])
    assert result.n_unscored == (training.sum(axis=0) == 1).sum()
    scores = [
        (held_out * np.log(bs.fit(training, alpha).mean.values)).sum() for alpha in (0.1, 0.5, 3)
    ]
    assert list(np.argsort(result.table["elpd_loo"])) == list(np.argsort(scores))
    assert result.table["perplexity"].values == approx(
        np.exp(-np.array(scores) / held_out.sum()), rel=0.05
    )
    assert bs.compare(bs.as_counts(training, 3000), [0.1, 0.5]).n_unscored == 0


def test_large_groups_are_robust_unless_the_users_own_prior_moves_them():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(10**5, rng.dirichlet(np.full(30, 0.2), 4))
    assert bs.sensitivity(counts).verdict == "robust"
    assert "estimates move little" in bs.sensitivity(counts, priors=[0.1, 1]).summary
    assert bs.sensitivity(counts, priors=[0.5, 500]).verdict == "sensitive"


def test_a_rejected_prior_does_not_make_a_claim_sensitive():
    counts = bs.as_counts(zipf_counts(30, 400), categories=2000)
    usual = bs.sensitivity(counts, "unseen < 0.2")
    assert usual.verdict == "robust"
    assert "which the data reject" in usual.summary
    assert bs.sensitivity(counts, "unseen < 0.2", priors=["laplace"]).verdict == "sensitive"


def test_claims_that_fail_or_turn_come_first_and_none_is_dropped():
    claims = ["a > 0.01", "a > 0.02", "a > 0.03", "b > a", "a > 0.36"]
    analysis, said = screen({"a": 9, "b": 2, "c": 4}, claims=claims)
    detail = said["sensitivity"].detail
    assert re.findall("probability of “(.*?)”", detail) == ["a > 0.36", "b > a", "a > 0.01"]
    assert "Of the other claims, 2 hold." in detail
    _, said = screen(analysis.counts, claims="b > a")
    assert said["sensitivity"].tone == "warn"


@pytest.mark.slow
@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_a_first_screen_never_contradicts_itself(setting):
    _, table = setting.draw(0)
    analysis, said = screen(table if len(table) > 1 else table[0])
    advice = said["priors"]
    assert advice.headline.startswith("Use") == (analysis.advice == "recommended")
    assert analysis.chosen not in analysis.comparison.advice.rejected
    is_rejected_below = said["checks"].headline.startswith(("No", "Yes, but"))
    assert is_rejected_below == ("see below" in advice.detail)
    text = " ".join(f"{each.headline} {each.detail}" for each in said.values())
    assert not re.search(r"nats|perplexity|NUTS|laplace", text)


def test_a_loss_within_its_noise_is_explained():
    # One far group inflates the standard error, but add-one loses on all of the others.
    table = np.array([[12, 108]] * 39 + [[84, 36]])
    comparison = bs.compare(table, ["laplace", "pooled"], unit="group")
    gap, noise = comparison.table.loc["laplace", ["elpd_diff", "dse"]]
    assert 0 < -gap < 2 * noise and not comparison.tied
    assert "For laplace the gap is within two standard errors, but recurs" in comparison.ranking
    assert "recurs" not in bs.compare(table[:39], ["laplace", "pooled"], unit="group").ranking
