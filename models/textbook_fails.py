"""The textbook model goes wrong on sparse counts, and `verify` catches it."""

import numpy as np
import pymc as pm

import bayes_smooth as bs

counts, alpha = np.array([40, 22, 9, 5, 2, 1] + [0] * 44), 0.001

with pm.Model() as textbook:
    theta = pm.Dirichlet("theta", np.full(len(counts), alpha))
    pm.Multinomial("counts", counts.sum(), theta, observed=counts)

print(f"The unseen mass is {bs.fit(counts, alpha).unseen_mass.item():.5f}.")
for name, model in {"textbook": textbook, "pymc_model": bs.pymc_model(counts, alpha)}.items():
    trace = pm.sample(model=model, chains=4, random_seed=1, progressbar=False)
    unseen = trace.posterior["theta"].to_numpy()[..., counts == 0].sum(axis=-1).mean()
    print(f"{name} gives {unseen:.5f}. {bs.verify(counts, alpha, trace=trace).summary}")
