import numpy as np
import pytest
from pytest import approx
from scipy import sparse, stats
from sklearn import naive_bayes as theirs
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import bayes_smooth as bs
from bayes_smooth import naive_bayes as ours

NAMES = ["MultinomialNB", "BernoulliNB", "CategoricalNB", "ComplementNB"]
RNG = np.random.default_rng(0)
Y = np.arange(24) % 3
X = np.minimum(RNG.poisson(RNG.gamma(1, 1, (3, 7))[Y]), 3)


@parametrize_with_checks(
    [
        *(getattr(ours, name)() for name in NAMES),
        ours.MultinomialNB(base="learned", predictive=True),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("options", [{"alpha": 1}, {"alpha": 0.03, "fit_prior": False}])
def test_a_number_matches_scikit_learn(name, options):
    mine, wanted = (getattr(module, name)(**options).fit(X, Y, 1 + Y) for module in (ours, theirs))
    assert mine.predict_proba(sparse.csr_matrix(X)) == approx(wanted.predict_proba(X), abs=1e-10)


def test_the_china_example():
    # Manning, Raghavan and Schütze, Introduction to Information Retrieval, 13.1 and 13.2.
    texts = [
        "Chinese Beijing Chinese",
        "Chinese Chinese Shanghai",
        "Chinese Macao",
        "Tokyo Japan Chinese",
    ]
    for model, wanted in (
        (ours.MultinomialNB, [0.000301, 0.000135]),
        (ours.BernoulliNB, [0.005184, 0.021948]),
    ):
        pipeline = make_pipeline(CountVectorizer(), model(alpha=1)).fit(texts, [0, 0, 0, 1])
        test = pipeline[0].transform(["Chinese Chinese Chinese Tokyo Japan"])
        assert np.exp(pipeline[1].predict_joint_log_proba(test))[0] == approx(wanted, abs=5e-7)


@pytest.mark.parametrize("base", ["uniform", "learned"])
@pytest.mark.parametrize("weight", [np.ones(24), RNG.choice([0.5, 1, 3], 24)])
@pytest.mark.parametrize(
    ("model", "data"),
    [
        (ours.MultinomialNB(), X),
        (ours.MultinomialNB(predictive=True, fit_prior=False), X / 2),
        (ours.BernoulliNB(), X),
        (ours.BernoulliNB(binarize=None, class_prior=[0.2, 0.3, 0.5]), X / 3),
        (ours.CategoricalNB(min_categories=4), X),
    ],
)
def test_leave_one_out_equals_refitting(model, data, weight, base):
    model = clone(model).set_params(base=base, alphas=[0.1, 3.0])
    curve = model.fit(data, Y, weight).curve_
    for alpha, row in curve.iterrows():
        refit = clone(model).set_params(alpha=alpha)
        others = weight - np.diag(np.minimum(weight, 1))
        logs = np.vstack(
            [refit.fit(data, Y, others[i]).predict_log_proba(data[[i]]) for i in range(24)]
        )
        assert row["log_loss"] == approx(
            -np.average(logs[np.arange(24), Y], weights=weight), rel=1e-9
        )
        assert row["accuracy"] == approx(np.average(logs.argmax(axis=1) == Y, weights=weight))
    assert model.alpha_ == curve["log_loss"].idxmin()


@pytest.mark.parametrize("norm", [False, True])
@pytest.mark.parametrize("weight", [np.ones(24), RNG.choice([0.5, 1, 3], 24)])
def test_complement_leave_one_out_equals_refitting_scikit_learn(norm, weight):
    model = ours.ComplementNB(norm=norm, alphas=[0.1, 3.0]).fit(X, Y, weight)
    others = weight - np.diag(np.minimum(weight, 1))
    for alpha, row in model.curve_.iterrows():
        refit = theirs.ComplementNB(alpha=alpha, norm=norm)
        logs = np.vstack([refit.fit(X, Y, others[i]).predict_log_proba(X[[i]]) for i in range(24)])
        assert row["log_loss"] == approx(-np.average(logs[np.arange(24), Y], weights=weight))
        assert row["accuracy"] == approx(np.average(logs.argmax(axis=1) == Y, weights=weight))
    wanted = theirs.ComplementNB(alpha=model.alpha_, norm=norm).fit(X, Y, weight)
    assert model.predict_proba(X) == approx(wanted.predict_proba(X))
    assert model.curve_["accuracy"][model.alpha_] == model.curve_["accuracy"].max()


def test_the_evidence_and_the_counts_of_a_fitted_model():
    model = ours.MultinomialNB(alpha="evidence", alphas=[0.5, 1, 50]).fit(X, Y)
    assert model.curve_["log_evidence"][0.5] == approx(bs.fit(model, 0.5).log_evidence)
    assert model.alpha_ == model.curve_["log_evidence"].idxmax()
    for name, cells in (("MultinomialNB", ...), ("BernoulliNB", np.s_[:, 0])):
        fitted = getattr(theirs, name)().fit(X, Y)
        assert bs.fit(fitted).mean.values[cells].ravel() == approx(
            np.exp(fitted.feature_log_prob_).ravel()
        )
        assert bs.check(fitted).d == bs.fit(fitted).d


def test_the_predictive_is_dirichlet_multinomial():
    model = ours.MultinomialNB(alpha=0.5, predictive=True).fit(X, Y)
    chances = np.array(
        [
            stats.dirichlet_multinomial.pmf(X[0], row + 0.5, X[0].sum())
            for row in model.feature_count_
        ]
    )
    assert model.predict_proba(X[:1])[0] == approx(chances / chances.sum())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("alpha", [0, "loo", "accuracy"])
def test_awkward_cases_are_defined(name, alpha):
    model = getattr(ours, name)(alpha=alpha).fit(
        [[1, 0, 0], [2, 0, 0], [0, 1, 0]], ["a", "a", "alone"]
    )
    chances = model.predict_proba([[1, 1, 0], [0, 0, 9], [0, 0, 0]])
    assert chances.sum(axis=1) == approx(1)


def test_an_unseen_category_is_ignored():
    model = ours.CategoricalNB(alpha=1).fit(X, Y)
    without = ours.CategoricalNB(alpha=1).fit(X[:, 1:], Y).predict_proba(X[:1, 1:])
    for code in (-1, 99):
        assert model.predict_proba([[code, *X[0, 1:]]]) == approx(without)
