"""Extend `pymc_model`: the ratio of round to wrinkled peas, which Mendel's theory puts at 3."""

import arviz as az
import pymc as pm

import bayes_smooth as bs

peas = {"round yellow": 315, "round green": 108, "wrinkled yellow": 101, "wrinkled green": 32}

with bs.pymc_model(peas, "laplace") as model:
    theta = model["theta"]
    pm.Deterministic("round_to_wrinkled", theta[:2].sum() / theta[2:].sum())
    trace = pm.sample(chains=4, random_seed=1866, progressbar=False)

ratio = trace.posterior["round_to_wrinkled"]
print(az.summary(trace, var_names="round_to_wrinkled", ci_prob=0.95, ci_kind="eti"))
