"""Mixtures, history, elicitation and a prior for each group, against published figures."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, stats
from trials import PLACEBO, SITES, SPONDYLITIS, SPONDYLITIS_PRIOR, TRIAL
from typer.testing import CliRunner

import bayes_smooth as bs
from bayes_smooth.cli.verbs import app

P = bs.priors
PAIR = np.array([[8, 1, 1], [0.3, 2, 1]])
EACH_KIND = {
    "mixture": P.mixture(PAIR, [3, 1]),
    "by group": P.by_group({"g": P.robust(P.historical({"a": 30, "b": 10})), "i": [1, 2, 3]}),
    "historical": P.historical([5, 20, 1], discount=0.5),
    "elicited": P.elicited(ranges={"a": (0.1, 0.5), "b": (0.2, 0.6)}, complete=False),
}


def test_the_weights_of_a_mixture():
    table = bs.fit([18, 2], P.mixture([[4, 10], [1, 1]])).component_frame()
    assert table["weight"].tolist() == approx([0.002672948, 0.997327052], abs=1e-9)  # RBesT's


def test_effective_sample_sizes():
    (sizes,) = bs.fit([1, 1], P.robust([10, 2])).size_frame().itertuples()
    assert (sizes.elir, sizes.moments) == approx((7.65152, 3.161034), abs=1e-6)  # RBesT's
    assert "elir" not in bs.fit([1, 1], P.robust([10, 0.5])).size_frame()
    assert bs.fit(TRIAL, P.by_group({"drug": [15, 85]})).size_frame()["moments"].tolist() == [
        1,
        100,
    ]
    assert bs.fit([1, 1], "laplace").size_frame()["moments"].item() == 2


def test_the_spondylitis_trial_and_its_robust_weight():
    (claim,) = bs.sensitivity(
        SPONDYLITIS, "treated > placebo", 0.99, priors=[SPONDYLITIS_PRIOR, 1]
    ).claims
    assert claim.probabilities["by group"] == approx(0.9917197, abs=1e-7)  # RBesT's
    assert claim.choices[0].tipping == approx([0.27263], abs=1e-5)
    assert "every robust weight for placebo below 0.273" in claim.summary


def test_history_for_the_control_arm_alone():
    priors = {"own": P.by_group({"control": [15, 85]}), "shared": [15, 85]}
    (claim,) = bs.sensitivity(TRIAL, "control > drug", priors=priors).claims
    assert claim.probabilities["own"] == approx(0.9994327, abs=1e-7)
    assert "Under shared, the groups that it compares share one informative prior" in claim.summary
    for name, is_shared in (("own", False), ("shared", True)):
        first_sentence = bs.fit(TRIAL, priors[name]).summary.partition(". ")[0]
        assert ("the same informative prior" in first_sentence) == is_shared


def test_a_learned_discount():
    posterior = bs.fit([3, 11, 3, 669], P.historical([9, 20, 9, 473]))
    assert posterior.component_frame()["discount"].item() == approx(0.2170708, abs=1e-7)
    wanted = [0.00670533, 0.01961200, 0.00670533, 0.96697734]
    assert posterior.mean.values == approx(wanted, abs=1e-8)


@pytest.mark.parametrize("scale", [1, 10**6])
def test_a_robust_learned_discount_against_scipy(scale):
    x, history = np.array([30, 10]), scale * np.array([20, 80])

    def joint(log_discount):
        alpha = 0.5 + np.exp(log_discount) * history
        return np.exp(log_discount + stats.betabinom.logpmf(30, 40, *alpha))

    own = 0.7 * integrate.quad(joint, -40, 0, epsabs=0, epsrel=1e-6)[0]
    posterior = bs.fit(x, P.robust(P.historical(history), 0.3))
    assert np.exp(posterior.log_evidence_counts) == approx(own + 0.3 / 41)
    assert posterior.component_frame()["weight"][0] == approx(own / (own + 0.3 / 41), rel=1e-5)


def test_the_tipping_discount_and_strength():
    history = P.historical([10, 90])
    priors = {"history": history, "rates": P.informative([1, 9], 50)}
    (claim,) = bs.sensitivity([2, 8], "0 < 0.25", priors=priors).claims
    (discount,), (strength,) = (path.tipping for path in claim.choices)
    assert stats.beta.cdf(0.25, 2.5 + 10 * discount, 8.5 + 90 * discount) == approx(0.95)
    assert stats.beta.cdf(0.25, 2 + strength / 10, 8 + 0.9 * strength) == approx(0.95)
    assert f"every weight of the history above {discount:.3g}" in claim.summary


def test_the_choices_that_are_followed_are_those_of_the_claims_groups():
    arms, history = {f"g{k}": [2, 8] for k in range(6)}, P.historical([10, 90], 0.5)
    priors = {
        "each": P.by_group(dict.fromkeys(arms, history)),
        "rest": P.by_group({"g0": 1}, history),
    }
    own, by_default = bs.sensitivity(arms, "0[g5] < 0.25", priors=priors).claims[0].choices
    assert own.name.endswith("for g5")
    assert own.tipping == by_default.tipping == approx([0.226], abs=1e-3)


def test_the_nine_components_of_sjolander_et_al():
    """Their weights and isoleucine's pseudocounts (1996), with the other residues' added up."""
    table = {
        "weight": [
            0.178091,
            0.056591,
            0.0960191,
            0.0781233,
            0.0834977,
            0.0904123,
            0.114468,
            0.0682132,
            0.234585,
        ],
        "I": [
            0.022599,
            0.035329,
            0.145928,
            0.032939,
            0.299635,
            0.796882,
            0.014963,
            0.55023,
            0.002184,
        ],
        "other": [
            1.15805,
            1.3205,
            6.518437,
            2.048472,
            1.781379,
            1.771308,
            1.751097,
            4.437445,
            0.097316,
        ],
    }
    prior = P.mixture(pd.DataFrame(table))
    columns = pd.DataFrame({"other": 0, "I": [1, 3, 5, 10]})
    wanted = [0.47095, 0.73650, 0.84580, 0.94240]
    assert bs.fit(columns, prior).mean.sel(category="I").values == approx(wanted, abs=1e-5)


def test_each_group_of_a_mixture_against_scipy():
    posterior, x = bs.fit(SITES, EACH_KIND["mixture"]), SITES.to_numpy()
    joint = np.array([stats.dirichlet_multinomial.pmf(x, alpha, x.sum(axis=1)) for alpha in PAIR])
    joint *= [[0.75], [0.25]]
    weight, a = joint / joint.sum(axis=0), x + PAIR[:, None]
    rest = a.sum(axis=-1, keepdims=True) - a

    def mixed(values):
        return (weight[..., None] * values).sum(axis=0)

    assert posterior.log_evidence_counts == approx(np.log(joint.sum(axis=0)).sum())
    assert posterior.mean.values == approx(mixed(a / (a + rest)))
    assert mixed(stats.beta.cdf(posterior.interval().values[..., 0], a, rest)) == approx(0.025)
    assert posterior.covariance().values.diagonal(0, 1, 2) == approx(posterior.sd.values**2)
    draws = posterior.draws(20_000).values
    assert posterior.entropy.values == approx(stats.entropy(draws, axis=-1).mean(axis=0), abs=0.005)
    assert posterior.unseen_mass.values == approx([posterior.mean.values[0, 2], 0, 0])
    found = bs.effect(SITES, "a[g] - a[i]", [posterior.prior]).table
    assert (draws[:, 0, 0] - draws[:, 2, 0] < found["upper"].item()).mean() == approx(
        0.975, abs=0.004
    )


@pytest.mark.parametrize("prior", EACH_KIND.values(), ids=EACH_KIND)
def test_leaving_out_is_refitting_and_order_means_nothing(prior):
    wanted = 0
    for (row, column), count in np.ndenumerate(SITES):
        if count:
            fewer = SITES.copy()
            fewer.iloc[row, column] -= 1
            wanted += count * np.log(bs.fit(fewer, prior).mean.values[row, column])
    assert bs.compare(SITES, [prior, 1]).table["elpd_loo"].iloc[0] == approx(wanted)
    assert bs.fit(SITES[::-1], prior).mean.values[::-1] == approx(bs.fit(SITES, prior).mean.values)


@pytest.mark.parametrize("prior", EACH_KIND.values(), ids=EACH_KIND)
def test_every_verb_takes_it_and_it_is_saved(prior, tmp_path):
    posterior = bs.fit(SITES, prior)
    assert posterior.to_datatree(5).prior["theta"].shape == (4, 5, 3, 3)
    assert posterior.new_group().mean.values == approx(posterior.base.values)
    effects = bs.effect(SITES, ["log(a[g] / a[h])", "mi"], [prior]).table
    assert bs.contrast(SITES, "g", "h", prior=prior).table["lower"][0] == approx(
        effects["lower"][0], abs=1e-4
    )
    factor = bs.bayes_factor(SITES, priors=[prior]).table["log_bayes_factor"].item()
    assert factor == approx(posterior.log_evidence + SITES.values.sum() * np.log(3))
    for result in (posterior, bs.sensitivity(SITES, "a[g] > a[h]", priors=[prior, 1], points=3)):
        bs.save(result, tmp_path / "result.nc")
        assert bs.load(tmp_path / "result.nc").to_dict() == result.to_dict()


def test_a_conflict_is_flagged_unless_the_prior_is_robust():
    def conflicts(counts, prior, seed=0):
        return (
            bs.check(counts, prior, seed=seed).table.query("predictive == 'prior'")["flagged"].any()
        )

    assert conflicts(TRIAL, P.by_group({"drug": [20, 60]}))
    assert conflicts([50, 50], P.mixture([[10, 90], [90, 10]]))
    assert not conflicts(TRIAL, P.by_group({"drug": P.robust([20, 60], 0.5)}))
    rng = np.random.default_rng(0)
    from_the_prior = rng.binomial(40, rng.beta([15, 0.5], [85, 0.5], (12, 2)))
    tables = [np.column_stack([x, 40 - x]) for x in from_the_prior]
    assert sum(conflicts(table, P.by_group({0: [15, 85]})) for table in tables) <= 1


def test_a_table_of_pseudocounts():
    table = pd.DataFrame([[3, 2, 1], [1, 1, 9]], ["h", "g"], list("cba"))
    means = bs.fit(SITES, table).mean.values
    assert means[:, 0] == approx([18 / 22, 2 / 17, 4.5 / 10.5])


def test_past_studies_predict_a_new_one():
    past = bs.fit(
        [[23, 84], [12, 32], [19, 32], [9, 30], [39, 100], [6, 14], [9, 69], [10, 25]], "pooled"
    )
    as_prior, predicted = bs.fit([0, 0], past.as_prior()), past.new_group()
    assert as_prior.interval().values == approx(predicted.interval().values, abs=0.015)
    assert as_prior.interval().values[0] == approx(
        bs.fit([0, 0], PLACEBO).interval().values[0], abs=0.04
    )


def test_elicitation():
    assert P.elicited({0.5: 0.3, 0.9: 0.5}).alphas == approx((3.263745, 7.185125), abs=1e-6)
    for guess, under in ((0.2, 0.4), (1e-6, 1e-4), (0.9, 0.9001)):
        prior = stats.beta(*P.elicited(guess=guess, under=under).alphas)
        assert prior.cdf([guess, under]) == approx([0.5, 0.95])
    truth = np.array([4.0, 10, 6])
    ranges = {k: stats.beta.interval(0.8, a, 20 - a) for k, a in zip("bca", truth, strict=True)}
    posterior = bs.fit(dict.fromkeys("abc", 0), P.elicited(ranges=ranges, sure=0.8))
    assert posterior.mean.values == approx([0.3, 0.2, 0.5])
    assert "meets every elicited statement" in posterior.summary


def test_elicitation_shares_nothing_with_impossible_cells():
    counts = bs.as_counts(dict.fromkeys("abcd", 0), impossible=["c", "d"])
    posterior = bs.fit(counts, P.elicited(guess=0.2, under=0.4, category="a"))
    assert posterior.interval(0.9).values[0, 1] == approx(0.4)


def test_statements_that_pull_apart_are_named():
    prior = P.elicited(ranges={"a": (0.05, 0.5), "b": (0.29, 0.31)})
    assert not prior.to_frame()["is_met"].all()
    assert "What was said of b is worth 8,065 observations, and of a only" in prior.remark


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: P.elicited(guess=0.4, under=0.2), "contradict each other"),
        (
            lambda: P.elicited(ranges={"a": (0.6, 0.8), "b": (0.5, 0.7)}),
            "a over 0.6 and b over 0.5",
        ),
        (lambda: P.elicited([0.1, 0.2]), "must be a mapping"),
        (lambda: P.mixture([[3, 0, 1], [1, 1, 1]]), "every component"),
        (lambda: P.elicited(guess=0.4), "two quantiles"),
        (lambda: P.elicited(guess=0.2, under=0.4), "which category"),
        (lambda: P.mixture([1, 2], [1]), "one weight for each"),
        (lambda: P.mixture([1, "hierarchical"]), "cannot be part of another"),
        (lambda: P.robust(P.by_group({"g": 1})), "put that prior inside"),
        (lambda: P.robust(1, weight=2), "between 0 and 1"),
        (lambda: P.by_group({"x": 1}), "lack the prior's group 'x'"),
        (lambda: P.historical({"z": 1, "a": 2}), "the counts lack 'z'"),
        (lambda: P.historical(SITES), "as_prior"),
    ],
)
def test_bad_priors_name_their_cause(make, cause):
    with pytest.raises(bs.InputError, match=cause):
        bs.fit(SITES, make())


# A primary prior


def test_a_report_leads_with_its_primary_prior_and_recommends_nothing(tmp_path):
    options = {"claims": "treated > placebo", "prob": 0.99, "reason": "Eight trials agree"}
    analysis = bs.report(
        SPONDYLITIS, tmp_path / "r.json", primary=SPONDYLITIS_PRIOR, sample=False, **options
    )
    assert (analysis.chosen, analysis.advice) == ("by group", "primary")
    page = json.loads((tmp_path / "r.json").read_text())
    assert page["answers"][0]["section"] == page["sections"][0]["name"] == "primary"
    assert not any(answer["headline"].startswith("Use") for answer in page["answers"])
    assert "Eight trials agree." in page["answers"][0]["detail"]
    table, rng = analysis.appendix.table.set_index("prior"), np.random.default_rng(0)
    before = rng.beta(*SPONDYLITIS_PRIOR.draw_alpha(analysis.counts, rng, 40_000).T)
    assert table["before"]["by group"] == approx((before[1] > before[0]).mean(), abs=0.01)
    halved, doubled = (f"robust weight for placebo = {weight}" for weight in (0.1, 0.4))
    assert table["holds"][["by group", "jeffreys", halved, doubled]].tolist() == [True, False] * 2
    assert set(analysis.fits) < set(table.index)
    bs.save(analysis, tmp_path / "r.nc")
    assert bs.load(tmp_path / "r.nc").to_dict() == analysis.to_dict()


# The command line and studies


def means(*arguments):
    result = CliRunner().invoke(
        app, ["fit", *map(str, arguments), "--format", "json"], catch_exceptions=False
    )
    return [row["mean"] for row in json.loads(result.stdout)["table"]]


FILES = {
    "past.csv": "word,count\nb,10\na,30\n",
    "pair.csv": "weight,c,a,b\n3,1,8,1\n1,1,0.3,2\n",
    "table.csv": "site,a,b,c\ng,5,1,1\n",
}
DESCRIBED = {
    "1:2:3": [1, 2, 3],
    "robust:prior=1:2:3,weight=0.5": P.robust([1, 2, 3], 0.5),
    "historical:counts=past.csv,discount=0.2": P.historical([30, 10, 0], 0.2),
    "mixture:components=pair.csv": EACH_KIND["mixture"],
    "by-group:priors=table.csv,default=1": P.by_group({"g": [5, 1, 1]}, 1),
    "elicited:guess=0.2,under=0.4,category=b": P.elicited({0.5: 0.2, 0.95: 0.4}, category="b"),
    "{kind='by-group', priors.i='a=1,b=2,c=3', "
    "priors.g={kind='robust', prior='historical:counts=past.csv'}}": EACH_KIND["by group"],
}


@pytest.mark.parametrize("text", DESCRIBED)
def test_priors_as_text_and_in_studies(text, write, tmp_path, monkeypatch):
    for name, content in FILES.items():
        write(content, name)
    path, wanted = write(SITES.to_csv()), bs.fit(SITES, DESCRIBED[text]).mean.values.ravel()
    written = text if text.startswith("{") else f'"{text}"'
    assert means(write(f'data = "counts.csv"\npriors = [{written}]', "s.toml")) == approx(wanted)
    monkeypatch.chdir(tmp_path)
    assert means(path, "--prior", text) == approx(wanted)


def test_a_bad_weight_in_a_file_is_not_taken_for_a_label(write):
    path = write("weight,a,b,c,remark\nn/a,1,8,1,old\n1,1,2,3,new\n", "pair.csv")
    with pytest.raises(bs.InputError, match="'weight' is not a number on line 2"):
        means(write(SITES.to_csv()), "--prior", f"mixture:components={path}")


def test_a_prior_for_one_group_as_an_option(write):
    found = means(write("arm,yes,no\ncontrol,7,33\ndrug,0,40\n"), "--group-prior", "control=15:85")
    assert found[::2] == approx([22 / 140, 0.5 / 41])
