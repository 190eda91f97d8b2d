"""N-gram language models, on NumPy arrays."""

from bayes_smooth.ngram.model import NgramModel, compare_smoothers

__all__ = ["NgramModel", "compare_smoothers"]
