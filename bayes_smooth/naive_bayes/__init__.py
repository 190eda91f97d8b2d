"""Naive Bayes classifiers that choose their own α. They replace scikit-learn's."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError("bayes_smooth.naive_bayes needs scikit-learn: install the extra `sklearn`")

from bayes_smooth.naive_bayes.estimators import (
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    MultinomialNB,
)

__all__ = ["BernoulliNB", "CategoricalNB", "ComplementNB", "MultinomialNB"]
