"""ArviZ works on `to_datatree()` and on saved files."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx
from scipy import stats

import bayes_smooth as bs

X = {"a": 18, "b": 11, "c": 7, "d": 0}
GROUPS = pd.DataFrame([[14, 6, 3], [5, 9, 4], [3, 2, 0]], list("ghi"), list("abc"))


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize(
    ("counts", "prior"),
    [(X, "jeffreys"), (X, "heavy-tailed"), (GROUPS, "hierarchical"), (GROUPS, "pooled")],
)
def test_leaving_out_and_power_scaling(counts, prior, is_saved, tmp_path):
    posterior = bs.fit(counts, prior)
    tree = posterior.to_datatree()
    if is_saved:
        bs.save(posterior, tmp_path / "fit.nc")
        tree = xr.load_datatree(tmp_path / "fit.nc")
    assert az.loo(tree).elpd == approx(posterior.elpd_loo, abs=0.3)
    assert az.loo_pit(tree)["observations"].mean() == approx(0.5, abs=0.08)
    assert az.psense_summary(tree, var_names="theta")["prior"].between(0.001, 1).any()
    x = posterior.counts.dense()
    assert tree.observed_data["counts"].values.ravel().tolist() == x.ravel().tolist()
    first_group = tree.posterior_predictive["observations"].values[..., 0]
    assert (first_group == 0).mean() == approx(posterior.mean.values.flat[0], abs=0.03)


def test_the_log_prior_is_the_dirichlet_density():
    tree = bs.fit(GROUPS, [0.5, 2, 3]).to_datatree(1)
    wanted = stats.dirichlet([0.5, 2, 3]).logpdf(tree.posterior["theta"][0, 0].values.T).sum()
    assert tree.log_prior["theta"][0, 0] == approx(wanted)


@pytest.mark.parametrize("counts", [X, GROUPS])
def test_plots_of_a_saved_file(counts, tmp_path):
    bs.save(bs.fit(counts, "jeffreys"), tmp_path / "fit.nc")
    tree = xr.load_datatree(tmp_path / "fit.nc").isel(draw=slice(100))
    one_group = tree if counts is X else tree.sel(group="g", drop=True)
    plots = [az.plot_ppc_rootogram(tree), az.plot_ppc_interval(tree), az.plot_loo_pit(tree)]
    plots.append(az.plot_prior_posterior(one_group, var_names="theta"))
    assert all(plot.viz["figure"].item().axes[0].has_data() for plot in plots)
    plt.close("all")


def test_reweighted_draws_are_smoothed_and_judged():
    def moved(prior):
        return bs.sensitivity(GROUPS, priors=[prior]).hyperprior

    usual, refit = moved("pooled"), bs.fit(GROUPS, bs.priors.pooled(median=np.sqrt(3)))
    assert "Pareto k" in usual["method"][0]
    assert not usual["method"].str.contains("unreliable").any()
    mean_log_strength, _ = refit.solution.log_strength_moments()
    assert usual["geometric_mean_alpha"][0] == approx(np.exp(mean_log_strength) / 3, rel=0.1)
    assert moved("pooled:log_sd=0.3")["method"][[0, 2]].str.contains("unreliable").all()
