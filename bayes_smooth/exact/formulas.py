"""The formulas of additive smoothing.

A cell has the count x and the pseudocount α; its group has the total N (`n`), and the pseudocounts
add up to the strength A. Arguments are numbers or arrays that broadcast. `others` is A - α, which
callers add up for themselves, since the subtraction would cancel when one α dominates.
"""

import numpy as np
from scipy.special import digamma

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.special import digamma_difference, log_rising

type Values = Array | float


def mean(x: Values, alpha: Values, n: Values, strength: Values) -> Array:
    """(x + α) / (N + A): the add-α estimate, and the chance of the next observation."""
    return np.asarray((x + alpha) / (n + strength))


def pseudocount(x: Values, estimate: Values, n: Values, strength: Values) -> Array:
    """p (N + A) - x: the α that gives the estimate p."""
    return np.asarray(estimate * (n + strength) - x)


def mode(x: Values, alpha: Values, n: Values, strength: Values, d: int) -> Array:
    """(x + α - 1) / (N + A - d): the mode, where every x + α is at least 1."""
    return mean(x, alpha - 1, n, strength - d)


def prior_weight(n: Values, strength: Values) -> Array:
    """A / (N + A): the prior's share in the estimate."""
    return np.asarray(strength / (n + strength))


def beta_parameters(x: Values, alpha: Values, n: Values, others: Values) -> tuple[Array, Array]:
    """a = x + α and b = N + A - a: one cell's θ is Beta(a, b)."""
    return np.asarray(x + alpha), np.asarray((n - x) + others)


def sd(x: Values, alpha: Values, n: Values, others: Values) -> Array:
    """√(m (1 - m) / (N + A + 1)), where m is the mean."""
    strength = alpha + others
    share = mean(x, alpha, n, strength)
    rest = mean(n - x, others, n, strength)
    return np.asarray(np.sqrt(share) * np.sqrt(rest) / np.sqrt(n + strength + 1))


def mean_log(x: Values, alpha: Values, n: Values, others: Values) -> Array:
    """E[log θ] = ψ(a) - ψ(a + b)."""
    a, b = beta_parameters(x, alpha, n, others)
    return np.where(a > 0, -digamma_difference(np.where(a > 0, a, 1), b), -np.inf)


def entropy_term(x: Values, alpha: Values, n: Values, others: Values) -> Array:
    """E[-θ log θ] = m (ψ(a + b + 1) - ψ(a + 1)): one cell's part in the expected entropy."""
    a, b = beta_parameters(x, alpha, n, others)
    return np.asarray(mean(x, alpha, n, alpha + others) * digamma_difference(a + 1, b))


def expected_entropy(a: Array, size: Array) -> Array:
    """Σ m (ψ(T + 1) - ψ(a + 1)) along the last axis, with `size` cells of each a = x + α."""
    total = (a @ size)[..., None]
    return np.asarray((a / total * (digamma(total + 1) - digamma(a + 1))) @ size)


def log_absence(x: Values, alpha: Values, n: Values, others: Values, m: int) -> Array:
    """log E[(1 - θ)^m] = log (b)_m / (a + b)_m: none of the next m observations is in the cell."""
    a, b = beta_parameters(x, alpha, n, others)
    b = np.maximum(b, 1e-300)  # 0 where this is the only possible cell
    # The ratio is symmetric in a and m, and loses least with the smaller as its number of factors.
    few, many = np.minimum(a, m), np.maximum(a, m)
    to_first_order = -few * digamma_difference(b, many)
    in_full = log_rising(b, few) - log_rising(b + many, few)
    return np.where(few < 1e-6 * np.minimum(b, 1), to_first_order, in_full)


def predictive_sd(theta_mean: Array, theta_sd: Array, m: int) -> Array:
    """√(m E[θ] (1 - E[θ]) + m (m - 1) Var[θ]): the sd of a count among the next m observations."""
    return np.asarray(np.sqrt(m * theta_mean * (1 - theta_mean) + m * (m - 1.0) * theta_sd**2))


def without_one(x: Array, n: Array) -> tuple[Array, Array]:
    """x - 1 and N - 1: the counts from which a left-out observation is predicted."""
    return x - 1, n - 1


def leave_one_out(x: Array, alpha: Values, n: Array, strength: Values, d: int) -> Array:
    """log (x - 1 + α) / (N - 1 + A): the score of one observation given the others."""
    x, n = without_one(x, n)
    with np.errstate(divide="ignore", invalid="ignore"):
        score = np.log(x + alpha) - np.log(n + strength)  # in logs, as the ratio can underflow
    # At α = 0 a group's only observation is 0/0, with the limit 1/d.
    return np.where(np.isnan(score), -np.log(d), score)


def log_evidence_term(x: Values, alpha: Values) -> Array:
    """log (α)_x, a rising factorial. The log evidence is Σ_cells log (α)_x - log (A)_N."""
    return log_rising(alpha, x)


def power_scaling_slopes(
    x: Values, alpha: Values, n: Values, strength: Values, d: int
) -> tuple[Array, Array]:
    """∂m/∂p and ∂m/∂q at 1, where the prior is raised to the power p and the likelihood to q.

    The posterior is then Dirichlet(q x + p (α - 1) + 1).
    """
    share = mean(x, alpha, n, strength)
    by_prior = (alpha - 1 - share * (strength - d)) / (n + strength)
    by_likelihood = (x - share * n) / (n + strength)
    return by_prior, by_likelihood
