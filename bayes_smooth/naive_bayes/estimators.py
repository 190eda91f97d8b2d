"""The estimators. scikit-learn validates and counts; the smoothing is done here."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import naive_bayes
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import validate_data

from bayes_smooth.exact.curves import Evidence
from bayes_smooth.naive_bayes import leave_out
from bayes_smooth.naive_bayes.leave_out import Documents, Scores, learned_relative
from bayes_smooth.numerics.arrays import THREADS, Array, chunks, distinct
from bayes_smooth.numerics.special import log_rising
from bayes_smooth.support.errors import MIN_ALPHA

DEFAULT_ALPHAS = np.logspace(-4, 3, 36)


def _constraints(parent: Any, **more: Any) -> dict[str, Any]:
    own = parent._parameter_constraints
    alpha = [*own["alpha"], StrOptions({"loo", "accuracy", "evidence"})]
    return {
        **own,
        "alpha": alpha,
        "alphas": ["array-like", None],
        "base": [StrOptions({"uniform", "learned"})],
        **more,
    }


class _ChoosesAlpha:
    """Hooks into scikit-learn's `fit` and `partial_fit`, between counting and smoothing."""

    alpha: Any
    alphas: Any
    base: str
    class_prior: Any
    fit_prior: bool
    class_count_: Array

    def _left_out(self, X: Any, label: Array, weight: Array) -> tuple[Documents, Scores]:
        raise NotImplementedError

    def _tables(self) -> list[Array]:
        """The counts, as arrays whose first axis is the class and last the outcomes of one draw."""
        raise NotImplementedError

    def _relative(self, table: Array) -> Array:
        if self.base == "uniform":
            return np.ones(table.shape[1:])
        overall = table.sum(axis=0)
        return learned_relative(overall, overall.sum(axis=-1, keepdims=True), table.shape[-1])

    def _smoothed(self, table: Array, alpha: Any) -> Array:
        """x + α. A zero α is taken as the limit from above, which is always defined."""
        return np.asarray(table + np.maximum(alpha, MIN_ALPHA) * self._relative(table))

    def _log_probability(self, table: Array, alpha: Any) -> Array:
        smoothed = self._smoothed(table, alpha)
        return np.asarray(np.log(smoothed) - np.log(smoothed.sum(axis=-1, keepdims=True)))

    def _count(self, X: Any, Y: Array) -> None:
        super()._count(X, Y)  # type: ignore[misc]
        if not isinstance(self.alpha, str):
            vars(self).pop("curve_", None)
            return
        alphas = DEFAULT_ALPHAS if self.alphas is None else np.asarray(self.alphas, dtype=float)
        if alphas.ndim != 1 or not alphas.size or not (np.isfinite(alphas) & (alphas > 0)).all():
            raise ValueError("alphas must be a list of positive numbers")
        documents, scores = self._left_out(X, Y.argmax(axis=1), Y.sum(axis=1, dtype=float))
        prior = self._left_out_prior(documents.without_own(self.class_count_))

        def judge(alpha: float) -> tuple[float, float]:
            return leave_out.loss_and_accuracy(documents, scores(alpha) + prior)

        # The sparse products release the interpreter lock.
        with ThreadPoolExecutor(THREADS) as pool:
            rows = list(pool.map(judge, alphas))
        self.curve_ = pd.DataFrame(rows, pd.Index(alphas, name="alpha"), ["log_loss", "accuracy"])
        self.curve_["log_evidence"] = sum(self._evidence(table, alphas) for table in self._tables())

    def _left_out_prior(self, class_sizes: Array) -> Array:
        """The log probability of each class; a class with no other document is impossible."""
        weights = class_sizes if self.fit_prior else 1
        if self.class_prior is not None and len(self.class_prior) == len(self.class_count_):
            weights = self.class_prior
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(np.where(class_sizes > 1e-9, weights, 0)))

    def _evidence(self, table: Array, alphas: Array) -> Array:
        filled, relative = table > 0, np.broadcast_to(self._relative(table), table.shape)
        totals = table.sum(axis=-1).ravel()
        terms = Evidence.of_terms(
            (1, table[filled], relative[filled]), (-1, totals[totals > 0], table.shape[-1])
        )
        return terms.gain(alphas) + terms.at_infinity

    def _check_alpha(self) -> Any:
        if not isinstance(self.alpha, str):
            self.alpha_ = super()._check_alpha()  # type: ignore[misc]
            return self.alpha_
        curve = self.curve_.round(10)
        ranks = {
            "loo": [curve["log_loss"]],
            "accuracy": [curve["log_loss"], -curve["accuracy"]],
            "evidence": [-curve["log_evidence"]],
        }
        # The last key decides; if the data have no preference, α stays near 1.
        self.alpha_ = float(
            curve.index[np.lexsort([np.abs(np.log(curve.index)), *ranks[self.alpha]])[0]]
        )
        return self.alpha_


def _as_sparse(X: Any) -> sparse.csr_array:
    matrix = sparse.csr_array(X)
    if not matrix.has_canonical_format:  # by way of columns, which is quicker than sorting rows
        columns = matrix.tocsc()
        columns.sum_duplicates()
        matrix = columns.tocsr()
    return sparse.csr_array(
        (matrix.data.astype(float), matrix.indices, matrix.indptr), matrix.shape
    )


class MultinomialNB(_ChoosesAlpha, naive_bayes.MultinomialNB):  # type: ignore[misc]
    """Multinomial Naive Bayes.

    Parameters
    ----------
    alpha
        A pseudocount, or how to choose one: "loo" (leave-one-document-out log loss), "accuracy"
        (of the same predictions) or "evidence".
    alphas
        The candidates; by default 36 from 1e-4 to 1e3.
    base
        "learned" spreads the prior like the counts of all classes together, not uniformly.
    predictive
        Score documents by the Dirichlet-multinomial, not by the plug-in probabilities.
    force_alpha, fit_prior, class_prior
        As in scikit-learn.

    Attributes
    ----------
    alpha_
        The α in use.
    curve_
        `log_loss`, `accuracy` and `log_evidence` of each candidate, if α was chosen.

    Examples
    --------
    >>> from bayes_smooth.naive_bayes import MultinomialNB
    >>> words = [[3, 0, 1], [2, 0, 0], [0, 2, 1], [0, 3, 0]]
    >>> MultinomialNB().fit(words, ["spam", "spam", "ham", "ham"]).predict([[1, 0, 1]]).tolist()
    ['spam']
    """

    _parameter_constraints = _constraints(naive_bayes.MultinomialNB, predictive=["boolean"])

    def __init__(
        self,
        *,
        alpha: str | ArrayLike = "loo",
        alphas: ArrayLike | None = None,
        base: str = "uniform",
        predictive: bool = False,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.alphas, self.base, self.predictive = alphas, base, predictive

    def _tables(self) -> list[Array]:
        return [self.feature_count_]

    def _left_out(self, X: Any, label: Array, weight: Array) -> tuple[Documents, Scores]:
        documents = Documents(_as_sparse(X), label, weight)
        return documents, leave_out.multinomial(
            documents, self.feature_count_, self.base == "learned", self.predictive
        )

    def _update_feature_log_prob(self, alpha: Any) -> None:
        self.feature_log_prob_ = self._log_probability(self.feature_count_, alpha)

    def _joint_log_likelihood(self, X: Any) -> Any:
        if not self.predictive:
            return super()._joint_log_likelihood(X)
        X, smoothed = _as_sparse(X), self._smoothed(self.feature_count_, self.alpha_)
        if X.nnz and X.data.min() < 0:
            raise ValueError("Negative values in data passed to MultinomialNB")
        first, codes = distinct(X.indices, X.data)
        add = sparse.csr_array((np.ones(X.nnz), codes, X.indptr), (X.shape[0], len(first)))
        words = [
            add @ log_rising(smoothed[part, X.indices[first]], X.data[first]).T
            for part in chunks(len(smoothed), len(first))
        ]
        return (
            np.hstack(words)
            - log_rising(smoothed.sum(axis=1), X.sum(axis=1)[:, None])
            + self.class_log_prior_
        )


class ComplementNB(_ChoosesAlpha, naive_bayes.ComplementNB):  # type: ignore[misc]
    """Complement Naive Bayes (Rennie and others, 2003), for classes of unequal size.

    Parameters
    ----------
    alpha, alphas
        As in `MultinomialNB`. The default is "accuracy", since this model's scores are not
        probabilities.
    norm, force_alpha, fit_prior, class_prior
        As in scikit-learn.

    Examples
    --------
    >>> from bayes_smooth.naive_bayes import ComplementNB
    >>> words = [[3, 0, 1], [2, 0, 0], [0, 2, 1], [0, 3, 0]]
    >>> ComplementNB().fit(words, ["spam", "spam", "ham", "ham"]).predict([[1, 0, 1]]).tolist()
    ['spam']
    """

    _parameter_constraints = _constraints(naive_bayes.ComplementNB)
    del _parameter_constraints["base"]
    base = "uniform"

    def __init__(
        self,
        *,
        alpha: str | ArrayLike = "accuracy",
        alphas: ArrayLike | None = None,
        norm: bool = False,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha,
            norm=norm,
            force_alpha=force_alpha,
            fit_prior=fit_prior,
            class_prior=class_prior,
        )
        self.alphas = alphas

    def _tables(self) -> list[Array]:
        return [self.feature_count_]

    def _left_out(self, X: Any, label: Array, weight: Array) -> tuple[Documents, Scores]:
        documents = Documents(_as_sparse(X), label, weight)
        return documents, leave_out.complement(documents, self.feature_count_, self.norm)

    def _left_out_prior(self, class_sizes: Array) -> Array:
        return np.where(class_sizes > 1e-9, 0, -np.inf)  # its scores take no account of class sizes

    def _update_feature_log_prob(self, alpha: Any) -> None:
        others = np.maximum(self.feature_all_ - self.feature_count_, 0)
        weights = self._log_probability(others, alpha)
        scale = np.maximum(-weights.sum(axis=1, keepdims=True), MIN_ALPHA) if self.norm else 1
        self.feature_log_prob_ = -weights / scale


class BernoulliNB(_ChoosesAlpha, naive_bayes.BernoulliNB):  # type: ignore[misc]
    """Bernoulli Naive Bayes.

    Parameters
    ----------
    alpha, alphas, base
        As in `MultinomialNB`.
    binarize, force_alpha, fit_prior, class_prior
        As in scikit-learn.

    Examples
    --------
    >>> from bayes_smooth.naive_bayes import BernoulliNB
    >>> has_word = [[1, 0, 1], [1, 0, 0], [0, 1, 1], [0, 1, 0]]
    >>> BernoulliNB().fit(has_word, ["spam", "spam", "ham", "ham"]).predict([[0, 1, 1]]).tolist()
    ['ham']
    """

    _parameter_constraints = _constraints(naive_bayes.BernoulliNB)

    def __init__(
        self,
        *,
        alpha: str | ArrayLike = "loo",
        alphas: ArrayLike | None = None,
        base: str = "uniform",
        binarize: float | None = 0.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha,
            binarize=binarize,
            force_alpha=force_alpha,
            fit_prior=fit_prior,
            class_prior=class_prior,
        )
        self.alphas, self.base = alphas, base

    def _tables(self) -> list[Array]:
        absent = np.maximum(self.class_count_[:, None] - self.feature_count_, 0)
        return [np.stack([self.feature_count_, absent], axis=-1)]

    def _left_out(self, X: Any, label: Array, weight: Array) -> tuple[Documents, Scores]:
        documents = Documents(_as_sparse(X), label, weight)
        return documents, leave_out.bernoulli(
            documents, self.feature_count_, self.class_count_, self.base == "learned"
        )

    def _update_feature_log_prob(self, alpha: Any) -> None:
        both = self._log_probability(self._tables()[0], np.asarray(alpha)[..., None])
        self.feature_log_prob_, self.absence_log_prob_ = both[..., 0], both[..., 1]

    def _joint_log_likelihood(self, X: Any) -> Any:
        log_odds = self.feature_log_prob_ - self.absence_log_prob_
        return X @ log_odds.T + self.absence_log_prob_.sum(axis=1) + self.class_log_prior_


class CategoricalNB(_ChoosesAlpha, naive_bayes.CategoricalNB):  # type: ignore[misc]
    """Categorical Naive Bayes.

    At prediction, a code that is negative or beyond those seen is ignored, like a missing value.

    Parameters
    ----------
    alpha, alphas, base
        As in `MultinomialNB`.
    min_categories, force_alpha, fit_prior, class_prior
        As in scikit-learn.

    Examples
    --------
    >>> from bayes_smooth.naive_bayes import CategoricalNB
    >>> codes = [[0, 2], [0, 1], [1, 0], [1, 1]]
    >>> CategoricalNB().fit(codes, ["dry", "dry", "wet", "wet"]).predict([[1, -1]]).tolist()
    ['wet']
    """

    _parameter_constraints = _constraints(naive_bayes.CategoricalNB)

    def __init__(
        self,
        *,
        alpha: str | ArrayLike = "loo",
        alphas: ArrayLike | None = None,
        base: str = "uniform",
        min_categories: ArrayLike | None = None,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha,
            min_categories=min_categories,
            force_alpha=force_alpha,
            fit_prior=fit_prior,
            class_prior=class_prior,
        )
        self.alphas, self.base = alphas, base

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_X_y(self, X: Any, y: Any, reset: bool = True) -> Any:
        return super()._check_X_y(X.toarray() if sparse.issparse(X) else X, y, reset)

    def _check_X(self, X: Any) -> Any:
        return validate_data(
            self, X.toarray() if sparse.issparse(X) else X, dtype="int", reset=False
        )

    def _tables(self) -> list[Array]:
        return list(self.category_count_)

    def _one_hot(self, X: Array) -> tuple[sparse.csr_array, Array]:
        sizes = np.array([table.shape[1] for table in self.category_count_])
        rows, features = np.nonzero((X >= 0) & (sizes > X))
        columns = X[rows, features] + (np.cumsum(sizes) - sizes)[features]
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(X), sizes.sum())), sizes

    def _left_out(self, X: Any, label: Array, weight: Array) -> tuple[Documents, Scores]:
        features, sizes = self._one_hot(X)
        documents, counts = Documents(features, label, weight), np.hstack(self.category_count_)
        return documents, leave_out.categorical(
            documents, counts, sizes, self.class_count_, self.base == "learned"
        )

    def _update_feature_log_prob(self, alpha: Any) -> None:
        self.feature_log_prob_ = [
            self._log_probability(table, alpha) for table in self.category_count_
        ]

    def _joint_log_likelihood(self, X: Any) -> Any:
        return self._one_hot(X)[0] @ np.hstack(self.feature_log_prob_).T + self.class_log_prior_
