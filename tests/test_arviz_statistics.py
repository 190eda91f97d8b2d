"""The calls into ArviZ, against closed forms, so that a changed convention cannot pass unseen."""

import arviz as az
import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats

from bayes_smooth.numerics.arviz_statistics import (
    compute_ess,
    compute_power_scaling_sensitivity,
    compute_r_hat,
    smooth_log_weights,
)

pytestmark = pytest.mark.filterwarnings("error")


def draw_stratified_normal(draw_count):
    quantiles = stats.norm.ppf((np.arange(draw_count) + 0.5) / draw_count)
    return np.random.default_rng(0).permutation(quantiles)


def compute_cumulative_js_distance(grid, shift):
    """Between N(0, 1) and N(shift, 1), as normalised by Kallioinen and others (2024)."""
    p, q = stats.norm.cdf(grid), stats.norm.cdf(grid - shift)
    divergence = p * np.log2(2 * p / (p + q)) + q * np.log2(2 * q / (p + q))
    return np.sqrt(integrate.trapezoid(divergence, grid) / integrate.trapezoid(p + q, grid))


@pytest.mark.parametrize("slope", [0.5, 3])
def test_power_scaling_sensitivity_of_a_normal_mean(slope):
    # A factor exp(slope × x) raised to the power 1.01 moves N(0, 1) to N(0.01 × slope, 1).
    draws = draw_stratified_normal(20_000)
    distance = compute_cumulative_js_distance(np.sort(draws), 0.01 * slope)
    expected = distance / np.log2(1.01)
    assert compute_power_scaling_sensitivity(draws, slope * draws) == approx(expected, rel=0.02)


def test_power_scaling_sensitivity_ignores_the_settings_of_the_user():
    draws = draw_stratified_normal(2000)
    expected = compute_power_scaling_sensitivity(draws, -(draws**2))
    with az.rc_context({"stats.ci_prob": 0.5, "data.sample_dims": ["sample"]}):
        assert compute_power_scaling_sensitivity(draws, -(draws**2)) == expected


def test_a_constant_factor_has_no_sensitivity():
    assert compute_power_scaling_sensitivity(draw_stratified_normal(100), np.full(100, -3.0)) == 0


def test_smoothed_weights_move_the_mean_towards_the_target():
    draws = draw_stratified_normal(4000)
    log_weights, pareto_k = smooth_log_weights(0.5 * draws)
    assert np.exp(log_weights).sum() == approx(1)
    assert np.exp(log_weights) @ draws == approx(0.5, abs=0.01)
    assert pareto_k < 0.5


def test_pareto_k_is_the_tail_index_of_the_weights():
    uniform = stats.norm.cdf(draw_stratified_normal(4000))
    _, pareto_k = smooth_log_weights(-0.9 * np.log(uniform))
    assert pareto_k == approx(0.9, abs=0.05)


def test_convergence_diagnostics_are_by_quantity():
    draws = np.random.default_rng(0).normal(size=(4, 2000, 3))
    draws[:, :, 1] = np.repeat(draws[:, :500, 1], 4, axis=1)  # each draw four times
    draws[0, :, 2] += 3  # one chain elsewhere
    assert (compute_r_hat(draws) > 1.1).tolist() == [False, False, True]
    for method in ("bulk", "mean"):
        assert compute_ess(draws, method)[:2] == approx([8000, 2000], rel=0.15)
