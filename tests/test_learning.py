"""`tune` and `compare`."""

import arviz as az
import numpy as np
import pytest
from conftest import RATS, TWELVE, grouped_counts, zipf_counts
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize
from scipy.special import gammaln

import bayes_smooth as bs


def evidence(table, alpha):
    table = np.atleast_2d(table)
    alpha = alpha * np.ones(table.shape[1])
    cells = (gammaln(table + alpha) - gammaln(alpha)).sum()
    return cells - (gammaln(table.sum(axis=1) + alpha.sum()) - gammaln(alpha.sum())).sum()


@pytest.mark.parametrize(
    ("rows", "alpha", "word"),
    [
        ([[5, 5, 5]] * 6, np.inf, "infinite"),
        ([[3, 1]], np.inf, "infinite"),
        ([[500501, 499500]], 250000250, "250,000"),
        ([[500, 500], [4, 0], [0, 4], [4, 0]], 0.221214804105126, "0.2212"),
        ([[5, 0, 0], [5, 0, 0], [0, 5, 0], [0, 0, 5]], 0, "zero"),
        ([[1, 0, 0], [1, 0, 0], [0, 1, 0]], np.nan, "cannot choose"),
    ],
)
def test_optima_at_the_edges(rows, alpha, word):
    tuned = bs.tune(rows)
    assert tuned.alpha == approx(alpha, rel=1e-6, nan_ok=True)
    assert word in tuned.summary
    assert bs.fit(rows, tuned.prior).mean.min() > 0


@given(st.lists(st.lists(st.integers(0, 40), min_size=3, max_size=3), min_size=1, max_size=5))
def test_no_alpha_beats_the_optimum(rows):
    best = max(evidence(rows, alpha) for alpha in np.logspace(-5, 4, 200))
    assert bs.tune(rows).score >= best - 1e-8


def test_range_and_cost_of_add_one():
    tuned = bs.tune(TWELVE)
    assert [evidence(TWELVE, edge) for edge in tuned.good_range] == approx([tuned.score - 2] * 2)
    assert tuned.add_one_cost == approx(evidence(TWELVE, tuned.alpha) - evidence(TWELVE, 1))
    assert tuned.add_one_perplexity == approx(np.exp(-evidence(TWELVE, 1) / 48))


@pytest.mark.parametrize("seed", range(4))
def test_a_learned_vector_matches_a_general_optimiser(seed):
    table = grouped_counts(12, 5, 40, 3.0**seed, seed)
    found = optimize.minimize(lambda t: -evidence(table, np.exp(t)), np.zeros(5), tol=1e-10)
    tuned = bs.tune(table, base="learned")
    assert tuned.score >= -found.fun - 1e-9
    assert tuned.alpha.values == approx(np.exp(found.x), rel=1e-3)


def test_a_learned_base_leaves_no_category_at_zero():
    rows = [[8, 0, 1, 1], [1, 0, 7, 2], [3, 0, 3, 4], [0, 0, 2, 8]]
    tuned = bs.tune(rows, base="learned")
    assert tuned.alpha.values == approx([1.01069635025, 0, 1.36221330380, 1.48449514441], rel=1e-8)
    assert bs.fit(rows, tuned.prior).mean.min() > 1e-3
    assert bs.tune([[5, 10, 15]] * 4, base="learned").strength == np.inf
    assert bs.tune([[5, 0], [0, 3]], base="learned").strength == 0


def test_the_strength_of_a_given_base():
    base = np.array([8, 5, 3, 2, 2, 1, 1, 1, 1, 1, 1, 1]) / 27
    x = TWELVE[::-1]
    found = optimize.minimize_scalar(lambda t: -evidence(x, np.exp(t) * base), bounds=(-3, 6))
    assert bs.tune(x, base=base).strength == approx(np.exp(found.x), rel=1e-4)


def test_held_out_scores():
    train, test = {"a": 9, "b": 2, "c": 0, "d": 0}, {"c": 1, "a": 6}

    def loss(alpha):
        return -(np.log(alpha) + 6 * np.log(9 + alpha) - 7 * np.log(11 + 4 * alpha))

    assert bs.tune(train, heldout=test).alpha == approx(
        optimize.minimize_scalar(loss, bounds=(0.01, 9)).x, rel=1e-4
    )
    with pytest.raises(bs.InputError, match="lack: 'z'"):
        bs.tune(train, heldout={"z": 1})
    assert bs.tune(bs.as_counts(train, 5), heldout={"z": 1, "a": 9}).verdict == "interior"


@pytest.mark.parametrize("by", ["evidence", "loo", "kfold"])
def test_every_score_recovers_the_truth(by):
    rng = np.random.default_rng(0)
    table = rng.multinomial(300, rng.dirichlet(np.full(200, 0.2), 30))
    assert bs.tune(table, by).alpha == approx(0.2, rel=0.15)
    assert bs.tune(grouped_counts(200, 20, 60, 15), by, base="learned").strength == approx(
        15, rel=0.15
    )


def test_folds_over_groups_are_seeded():
    table = grouped_counts(200, 20, 60, 15)
    first, again, other = (
        bs.tune(table, "kfold", unit="group", base="learned", seed=s).strength for s in (1, 1, 2)
    )
    assert first == again != other
    assert first == approx(15, rel=0.15)


def test_leaving_out_groups_equals_refitting():
    table = np.array([[900, 800, 850], [5, 0, 0], [2, 2, 0]])
    frame = bs.compare(table, ["hierarchical", "complete-pooling"], unit="group").to_frame()
    whole = bs.fit(table, "hierarchical").log_evidence
    rest = [np.delete(table, i, 0) for i in range(3)]
    assert frame["elpd_loo"]["hierarchical"] == approx(
        sum(whole - bs.fit(r, "hierarchical").log_evidence for r in rest)
    )
    shared = sum(
        evidence(row, 0.5 + others.sum(axis=0)) for row, others in zip(table, rest, strict=True)
    )
    assert frame["elpd_loo"]["complete-pooling"] == approx(shared)


def test_compare_says_when_priors_differ():
    assert "cannot be told apart" in bs.compare(TWELVE).summary
    result = bs.compare(zipf_counts(5000, 1000), {"one": 1, "none": 0, "learned": "hierarchical"})
    assert (result.best, result.tied) == ("learned", ())
    assert result.to_frame()["elpd_loo"]["none"] == -np.inf
    assert not result.to_frame()[["weight", "se", "dse"]].isna().any(axis=None)


@pytest.mark.filterwarnings("ignore")
def test_arviz_agrees_with_the_exact_figures():
    x, priors = [40, 25, 14, 9, 7, 5], {"light": 0.5, "heavy": 30.0, "skewed": [9, 1, 9, 1, 9, 1]}
    trees = {name: bs.fit(x, prior).to_datatree(2000) for name, prior in priors.items()}
    ours, theirs = (
        bs.compare(x, priors).to_frame(),
        az.compare(trees, round_to="none").loc[list(priors)],
    )
    assert ours["elpd_loo"].values == approx(theirs["elpd"].values, abs=0.2)
    for column, tolerance in (("se", 0.1), ("dse", 0.1), ("weight", 0.03)):
        assert ours[column].values == approx(theirs[column].values, abs=tolerance)
    assert ours["log_bayes_factor"]["heavy"] == approx(evidence(x, 30) - evidence(x, 0.5))
    summary = az.summary(trees["light"], var_names="theta", round_to="none")
    assert summary["mean"].values == approx(bs.fit(x, 0.5).mean.values, abs=0.002)
    assert az.loo(trees["light"]).elpd == approx(bs.fit(x, 0.5).elpd_loo, abs=0.2)
    for plot in (az.plot_forest, az.plot_prior_posterior):
        assert plot(trees["light"], var_names="theta").viz["figure"].item().axes


@pytest.mark.parametrize("prior", ["jeffreys", "hierarchical", "pooled"])
def test_the_datatree_has_every_group(prior):
    tree = bs.fit(RATS[:5], prior).to_datatree(50)
    wanted = {
        "prior",
        "prior_predictive",
        "posterior",
        "posterior_predictive",
        "observed_data",
        "log_likelihood",
        "log_prior",
    }
    assert set(tree.children) == wanted
    assert tree.posterior["theta"].dims == ("chain", "draw", "group", "category")
    assert tree.log_likelihood.sizes["observation"] == RATS[:5].sum()


def test_one_huge_loss_does_not_make_a_tie():
    table = grouped_counts(20, 30, 2000, 100)
    table[0, 0] += 50_000
    assert "complete-pooling" not in bs.compare(table, unit="group").tied


@pytest.mark.parametrize(
    "x", [[1826213, 0], TWELVE, [40, 1, 1, 0, 0, 0, 0, 0], zipf_counts(900, 9000)]
)
def test_no_blend_beats_the_stacking_weights(x):
    x, alphas = np.array(x), np.array([0, 0.01, 0.5, 1, 30])
    seen = x[x > 0]
    chances = (seen - 1 + alphas[:, None]) / (x.sum() - 1 + len(x) * alphas[:, None])
    ours = bs.compare(x, alphas).to_frame()["weight"].values
    others = np.random.default_rng(0).dirichlet(np.full(5, 0.3), 5000)
    assert np.log(ours @ chances) @ seen >= (np.log(others @ chances) @ seen).max() - 1e-6
