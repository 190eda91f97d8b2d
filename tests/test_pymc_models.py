"""The models that users sample themselves, under plain PyMC, through `verify(trace=...)`."""

import warnings

import numpy as np
import pymc as pm
import pytest
from conftest import RATS, zipf_counts
from pytest import approx
from scipy import stats
from scipy.special import expit, zeta

import bayes_smooth as bs
from bayes_smooth.families.registry import FAMILIES

X = {"a": 18, "b": 11, "c": 7, "d": 0}
CASES = {
    "symmetric": (np.pad(zipf_counts(10, 10**9), (0, 30)), 0.001),
    "informative": (RATS[-3:], bs.priors.informative([1, 4], 10)),
    "hierarchical": (X, "hierarchical"),
    "elicited": ([3, 9], bs.priors.elicited(guess=0.2, under=0.4)),
    "mixture": (X, bs.priors.robust([9, 5, 3, 0.1])),
    "historical": (X, bs.priors.historical({"a": 30, "b": 40, "c": 5})),
    "by-group": (
        RATS[-3:],
        bs.priors.by_group({0: bs.priors.robust(bs.priors.historical([9, 60]))}),
    ),
    "heavy-tailed": (X, "heavy-tailed"),
    "pooled": ([[19, 4, 2], [9, 9, 0], [12, 2, 6]], "pooled"),
}
UNCOMPILED = {"compile_kwargs": {"mode": "FAST_COMPILE"}}


@pytest.mark.parametrize("kind", [kind for kind, family in FAMILIES.items() if family.model])
@pytest.mark.slow
def test_plain_sampling_gives_the_posterior_and_its_predictions(kind):
    counts, prior = CASES[kind]
    model, posterior = bs.pymc_model(counts, prior), bs.fit(counts, prior)
    trace = pm.sample(model=model, chains=4, random_seed=1, progressbar=False)
    result = bs.verify(counts, prior, trace=trace)
    assert (result.verdict, result.unconfirmed) == ("agrees", ())
    if kind == "pooled":  # this model makes no use of the saddle point
        assert trace.posterior["strength"].median() == approx(posterior.strength, rel=0.15)

    thinned = trace.isel(draw=slice(0, None, 10))
    with warnings.catch_warnings(action="error", category=UserWarning):
        predicted = pm.sample_posterior_predictive(
            thinned, model, random_seed=1, progressbar=False, **UNCOMPILED
        ).posterior_predictive["counts"]
    shares = predicted.mean(["chain", "draw"]) / predicted.sum("category").mean(["chain", "draw"])
    assert shares.values == approx(posterior.mean.values, abs=0.025)

    few = trace.isel(draw=slice(4))
    pm.stats.compute_log_likelihood(few, model=model, progressbar=False, **UNCOMPILED)
    pm.stats.compute_log_prior(few, model=model, progressbar=False, **UNCOMPILED)
    assert np.isfinite(few.log_likelihood["counts"]).all()
    assert set(few.log_prior.data_vars) == {variable.name for variable in model.free_RVs}
    assert set(model.copy().named_vars) == set(model.named_vars)
    assert "counts" in pm.do(model, {"theta": posterior.mean.values}).named_vars


@pytest.mark.parametrize(
    "prior", ["jeffreys", "hierarchical", bs.priors.robust([3, 2, 1])], ids=str
)
@pytest.mark.slow
def test_models_leave_out_impossible_cells(prior):
    counts = bs.as_counts([[9, 3, 0], [0, 4, 2], [0, 0, 0]], impossible=[(1, 0), (2, 0), (2, 1)])
    trace = pm.sample(
        model=bs.pymc_model(counts, prior), chains=4, random_seed=1, progressbar=False
    )
    assert bs.verify(counts, prior, trace=trace).verdict == "agrees"
    assert trace.posterior["theta"].values[..., counts.impossible].max() < 1e-300


@pytest.mark.parametrize("prior", ["jeffreys", "heavy-tailed", CASES["mixture"][1]], ids=str)
@pytest.mark.slow
def test_the_counts_leave_no_trace_in_the_prior(prior):
    theta = pm.draw(bs.pymc_model(X, prior)["theta"], 400, random_seed=0, mode="FAST_COMPILE")
    wanted = bs.fit(X, prior).to_datatree().prior["theta"].values.reshape(-1, 4)
    assert stats.ks_2samp(theta, wanted).pvalue.min() > 0.001


@pytest.mark.parametrize(
    ("table", "prior", "alpha"),
    [(RATS[-5:], "laplace", [1, 1]), ([[12, 4]], "minimax", [2, 2]), (RATS[-5:], [1, 2], [1, 2])],
)
def test_fixed_models_have_the_exact_density(table, prior, alpha):
    model = bs.pymc_model(table, prior)
    assert model.named_vars_to_dims["counts"] == ("group", "category")
    log_odds = np.linspace(-1, 0.5, len(table))
    rates = expit(2 * log_odds)  # PyMC's simplex transform
    point = {"theta_simplex__": log_odds[:, None]}
    density = model.compile_logp(jacobian=False, mode="FAST_COMPILE")(point)
    x, n = np.array(table)[:, 0], np.sum(table, axis=1)
    wanted = stats.beta.logpdf(rates, *alpha) + stats.binom.logpmf(x, n, rates)
    assert density == approx(wanted.sum())


@pytest.mark.parametrize(
    ("prior", "name", "log_density"),
    [
        ("hierarchical:shape=2,rate=3", "alpha", stats.gamma(2, scale=1 / 3).logpdf),
        ("nsb", "alpha", lambda a: np.log((2 * zeta(2, 2 * a + 1) - zeta(2, a + 1)) / np.log(2))),
        ("pooled:hyperprior=bda", "strength", lambda strength: -1.5 * np.log(strength)),
    ],
)
def test_other_hyperpriors_have_their_density(prior, name, log_density):
    model = bs.pymc_model(RATS[-5:], prior)
    assert pm.logp(model[name], 7.0).eval(mode="FAST_COMPILE") == approx(log_density(7.0))
    assert {"theta", "theta_mean"} <= set(model.named_vars)
