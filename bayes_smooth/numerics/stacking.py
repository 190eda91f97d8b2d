"""Stacking (Yao et al. 2018): the blend of several predictions that scores best."""

import numpy as np
import scipy

from bayes_smooth.numerics.arrays import Array, merge

_MAX_POINTS = 100_000


def stacking_weights(scores: Array, repeats: Array) -> Array:
    """The w that maximises Σ_i repeats[i] log Σ_k w[k] exp(scores[k, i])."""
    n_models = len(scores)
    equal = np.full(n_models, 1 / n_models)
    if len(repeats) > _MAX_POINTS:  # a systematic sample of the units is plenty
        marks = (np.arange(_MAX_POINTS) + 0.5) * repeats.sum() / _MAX_POINTS
        repeats, chosen = merge(np.ones(len(marks)), np.searchsorted(np.cumsum(repeats), marks))
        scores = scores[:, chosen]
    if not len(repeats) or n_models == 1 or not np.isfinite(scores.max(axis=0)).all():
        return equal
    # Scores can differ in the ninth digit, so work with the shortfall from the best, rescaled.
    shortfall = np.expm1(scores - scores.max(axis=0))
    share = repeats / repeats.sum()
    scale = 1 / max(np.ptp(shortfall @ share), (shortfall**2 @ share).max(), 1e-300)

    def loss(blend: Array) -> tuple[float, Array]:
        blended = np.maximum(blend @ shortfall, 1e-12 - 1)
        gradient = shortfall @ (share / (1 + blended))
        return -scale * (share @ np.log1p(blended)), -scale * gradient

    on_simplex = {"type": "eq", "fun": lambda blend: blend.sum() - 1, "jac": np.ones_like}
    found = scipy.optimize.minimize(
        loss, equal, jac=True, bounds=[(0, 1)] * n_models, constraints=on_simplex, tol=1e-12
    )
    blend = np.round(np.maximum(found.x, 0), 9)
    return np.asarray(blend / blend.sum())
