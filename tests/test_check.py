"""Predictive checks, rival smoothers and the frequentist view."""

import numpy as np
import pytest
from conftest import RATS, zipf_counts
from pytest import approx
from scipy import optimize, stats
from scipy.special import gammaln
from statsmodels.stats.proportion import proportion_confint

import bayes_smooth as bs
from bayes_smooth.analysis.check import replicates
from bayes_smooth.exact.mixture import Mixture

# Chinese plural nouns, from Gale and Sampson (1995): a count r, and how many nouns have it.
PLURALS = (
    "1:268 2:112 3:70 4:41 5:24 6:14 7:15 8:14 9:8 10:11 11:9 12:6 13:6 14:3 15:7 16:9 17:4 18:4 "
    "19:8 20:2 21:4 22:2 23:2 24:3 25:4 26:4 27:4 28:1 29:1 31:2 33:1 39:3 41:1 46:1 47:1 50:1 "
    "52:2 53:1 55:1 57:1 60:1 74:1 84:1 108:1 109:1 177:1 400:1 1918:1"
)
PLURAL_COUNTS = np.repeat(*np.array([pair.split(":") for pair in PLURALS.split()], dtype=int).T)


def test_word_counts_reject_add_one():
    result = bs.check(zipf_counts(20_000, 3000), "laplace")
    assert result.verdict == "rejected"
    assert result.best_rival in ("pitman-yor", "good-turing")
    assert f"{result.best_rival} wins by" in result.summary


@pytest.mark.parametrize(
    ("d", "alpha", "n", "prior"), [(40, 0.3, 150, 0.3), (600, 0.05, 200, "hierarchical")]
)
def test_data_from_the_model_are_seldom_flagged(d, alpha, n, prior):
    rng = np.random.default_rng(1)
    data = rng.multinomial(n, rng.dirichlet(np.full(d, alpha), 20))
    assert sum(bs.check(x, prior, seed=seed).flagged for seed, x in enumerate(data)) <= 1


def test_conflict_between_prior_and_data():
    peas = [315, 108, 101, 32]
    assert not bs.check(peas, bs.priors.informative([9, 3, 3, 1], 160)).flagged
    flags = bs.check(peas, bs.priors.informative([1, 3, 3, 9], 160)).to_frame().query("flagged")
    assert "distance from the base" in flags["statistic"].tolist()


def test_overdispersion_between_groups():
    result = bs.check(RATS, "laplace")
    test = stats.chi2_contingency(RATS)
    assert result.dispersion == approx(test.statistic / test.dof)
    assert "pooled prior" in result.summary
    assert not bs.check(RATS, "pooled").flagged


@pytest.mark.parametrize("updated", [False, True])
def test_the_urn_draws_from_the_dirichlet_multinomial(updated):
    prior, rng = Mixture.fixed(50, np.linspace(0.01, 0.2, 50)), np.random.default_rng(0)
    sample = replicates.Sample(
        replicates.Filled(np.array([4, 2]), np.zeros(2, int), np.array([0, 7])), 1, prior
    )
    drawn = [sample.replicate(prior, rng, updated=updated) for _ in range(3000)]
    a = prior.relative[0] + updated * np.bincount([0, 7], [4, 2], 50)
    seen = stats.betabinom.sf(0, 6, a, a.sum() - a).sum()
    assert np.mean([len(cells.value) for cells in drawn]) == approx(seen, abs=0.08)
    assert np.mean([cells.value[cells.column == 0].sum() for cells in drawn]) == approx(
        6 * a[0] / a.sum(), abs=0.08
    )


@pytest.mark.parametrize(("threshold", "twice"), [(1.65, 1.887716), (1.96, 1.3747)])
def test_good_turing_matches_gale_and_sampson(threshold, twice):
    result = bs.smooth(PLURAL_COUNTS, "good-turing", threshold=threshold)
    assert result.unseen_mass == approx(0.04090978)
    assert result.probabilities[PLURAL_COUNTS == 2][0].item() * PLURAL_COUNTS.sum() == approx(
        twice, rel=5e-5
    )


def test_processes_maximise_the_partition_probability():
    x, k, n = PLURAL_COUNTS, len(PLURAL_COUNTS), PLURAL_COUNTS.sum()

    def loss(concentration, discount):
        tables = np.log(concentration + discount * np.arange(1, k)).sum()
        return -(
            tables
            + (gammaln(x - discount) - gammaln(1 - discount)).sum()
            - np.log(concentration + np.arange(1, n)).sum()
        )

    dirichlet, pitman_yor = (bs.smooth(x, name) for name in ("dirichlet-process", "pitman-yor"))
    assert dirichlet.parameters["concentration"] == approx(
        optimize.minimize_scalar(loss, args=(0,), bounds=(1, 999)).x
    )
    found = optimize.minimize(lambda p: loss(*p), [50, 0.3], method="Nelder-Mead", tol=1e-9)
    assert list(pitman_yor.parameters.values()) == approx(found.x, rel=1e-4)
    for fitted in (dirichlet, pitman_yor):
        (concentration, discount), expected = fitted.parameters.values(), k
        for i in range(500):
            expected += (concentration + discount * expected) / (concentration + n + i)
        assert fitted.expected_new(500) == approx(expected - k)


def test_the_dirichlet_process_of_barro_colorado():
    # 21,457 trees of 225 species (Condit et al. 2002); only those two figures matter.
    counts = np.append(np.ones(224, dtype=int), 21457 - 224)
    assert bs.smooth(counts, "dirichlet-process").parameters["concentration"] == approx(34.962257)


@pytest.mark.parametrize(
    "name",
    ["good-turing", "witten-bell", "absolute-discounting", "dirichlet-process", "pitman-yor"],
)
def test_rivals_give_distributions(name):
    probabilities = bs.smooth(bs.as_counts(PLURAL_COUNTS, 2000), name).probabilities
    assert probabilities.sum().item() == approx(1)
    assert probabilities.min() > 0


def test_simple_rivals_and_reasons():
    x = [4, 2, 1, 1, 0]
    assert bs.smooth(x, "witten-bell").probabilities.values == approx(
        np.array([4, 2, 1, 1, 4]) / 12
    )
    assert bs.smooth(x, "absolute-discounting").probabilities.values == approx(
        np.array([3.5, 1.5, 0.5, 0.5, 2]) / 8
    )
    with pytest.raises(bs.InputError, match="seen just once"):
        bs.smooth([1, 1, 0], "pitman-yor")
    assert "exactly once" in bs.check([315, 108, 101, 32]).rivals["note"]["good-turing"]


def test_risk_by_enumeration():
    truth, n = np.array([0.95, 0.05]), 12
    k = np.arange(n + 1)
    weight, estimate = stats.binom.pmf(k, n, 0.95), (k + 2) / (n + 4)
    result = bs.risk([10, 2], 2, truth=truth)
    row = result.at(n).iloc[0]
    assert row["mse"] == approx(2 * weight @ (estimate - 0.95) ** 2)
    assert row["squared_bias"] == approx(2 * (weight @ estimate - 0.95) ** 2)
    assert row["raw_mse"] == approx(2 * weight @ (k / n - 0.95) ** 2)
    crossing = bs.risk([10, 2], 2, truth=[0.8, 0.2]).crossing
    at_crossing = bs.risk([10, 2], 2, truth=[0.8, 0.2]).at(crossing).iloc[0]
    assert at_crossing["mse"] == approx(at_crossing["raw_mse"])
    assert bs.risk([10, 2], 2, truth=[0.5, 0.5]).crossing == np.inf


@pytest.mark.parametrize(("k", "n", "prob"), [(3, 20, 0.95), (0, 7, 0.9), (58, 60, 0.99)])
def test_intervals_match_statsmodels(k, n, prob):
    result = bs.coverage(k, n, prob)
    outcomes, truth = np.arange(n + 1), result.curves.index.to_numpy()[:, None]
    theirs = {
        "wald": proportion_confint(outcomes, n, 1 - prob, "normal"),
        "wilson": proportion_confint(outcomes, n, 1 - prob, "wilson"),
        "jeffreys": proportion_confint(outcomes, n, 1 - prob, "jeffreys"),
        "plus-four": proportion_confint(outcomes + 2, n + 4, 1 - prob, "normal"),
        "laplace": stats.beta.interval(prob, outcomes + 1, n - outcomes + 1),
    }
    for name, (lower, upper) in theirs.items():
        assert result.to_frame().loc[name, ["lower", "upper"]].tolist() == approx(
            [lower[k], upper[k]]
        )
        covered = (stats.binom.pmf(outcomes, n, truth) * ((lower <= truth) & (truth <= upper))).sum(
            axis=1
        )
        assert result.curves[name].values == approx(covered, abs=1e-10)
    centre = (k + result.wilson_alpha) / (n + 2 * result.wilson_alpha)
    assert centre == approx((theirs["wilson"][0][k] + theirs["wilson"][1][k]) / 2)


def test_sparse_groups_from_the_pooled_model_pass():
    rng, base = np.random.default_rng(0), 1 / np.arange(1, 401)
    tables = rng.multinomial(100, rng.dirichlet(50 * base / base.sum(), (3, 8)))
    assert sum(bs.check(table, "pooled").flagged for table in tables) <= 1


def bursty_documents(n_groups=12, d=800, length=400, seed=0):
    """From a Pitman-Yor process around a Zipf base, by the Chinese restaurant."""
    rng, base = np.random.default_rng(seed), 1 / np.arange(1, d + 1)
    table = np.zeros((n_groups, d), dtype=int)
    for row in table:
        sizes, words = [], rng.choice(d, length, p=base / base.sum())
        for _ in range(length):
            weights = np.append(np.array(sizes) - 0.7, 5 + 0.7 * len(sizes))
            chosen = rng.choice(len(weights), p=weights / weights.sum())
            if chosen == len(sizes):
                sizes.append(0)
            sizes[chosen] += 1
        np.add.at(row, words[: len(sizes)], sizes)
    return table


def test_a_rival_that_pools_and_discounts_wins_on_bursty_counts(tmp_path):
    table = bursty_documents()
    result, smoothed = bs.check(table, "pooled"), bs.smooth(table, "pooled-pitman-yor")
    assert result.best_rival == "pooled-pitman-yor"
    assert smoothed.parameters["discount"] == approx(0.7, abs=0.15)
    probabilities = smoothed.probabilities.to_numpy()
    assert probabilities.sum(axis=1) == approx(1)
    assert smoothed.unseen_mass.to_numpy() == approx((probabilities * (table == 0)).sum(axis=1))
    shown = result.rival_estimates
    assert shown["rival"].to_numpy() == approx(probabilities[shown["group"], shown["category"]])
    bs.report(table, tmp_path / "r.json", sample=False)
    assert "--smoother pooled-pitman-yor" in (tmp_path / "r.json").read_text()


def test_the_pooled_rival_keeps_enough_for_words_that_training_lacks():
    table = bursty_documents(d=5000)
    table = table[:, table.any(axis=0)]  # a vocabulary made from all the text, as is usual
    test = np.random.default_rng(0).binomial(table, 0.3)
    is_new = ~(table - test).any(axis=0)
    probabilities = bs.smooth(table - test, "pooled-pitman-yor").probabilities.to_numpy()
    expected = test.sum(axis=1) @ probabilities[:, is_new].sum(axis=1)
    assert expected == approx(test[:, is_new].sum(), rel=0.3)


def test_a_rival_gives_estimates_even_where_some_groups_do_not_suit_it():
    result = bs.smooth([[4, 2, 1, 1, 0], [3, 3, 0, 0, 0], [0] * 5], "absolute-discounting")
    wanted = [np.array([3.5, 1.5, 0.5, 0.5, 2]) / 8, np.array([9, 9, 2, 2, 2]) / 24, [0.2] * 5]
    assert result.probabilities.to_numpy() == approx(np.array(wanted))
    assert "undefined for 2 groups" in result.summary


def test_suppressed_small_counts_are_pointed_out():
    counts = zipf_counts(5000, 50_000)
    assert "No count is below 5" in bs.check(counts * (counts >= 5)).summary
