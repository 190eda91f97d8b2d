"""Posteriors as the DataTree that ArviZ works on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from bayes_smooth.analysis.fit.posterior import require_drawable
from bayes_smooth.exact.solution import Solution
from bayes_smooth.mcmc.diagnostics import CHAINS
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.draws import log_dirichlet, multinomial
from bayes_smooth.support.errors import MAX_DRAWN_VALUES, require_size, require_whole


def chained(
    variables: Mapping[str, tuple[tuple[str, ...], Array]], coords: Mapping[str, Any] | None = None
) -> xr.Dataset:
    """A dataset from variables whose unnamed first axis runs over all chains' draws."""
    data = xr.Dataset()
    for name, (dims, values) in variables.items():
        by_chain = values.reshape(CHAINS, len(values) // CHAINS, *values.shape[1:])
        data[name] = ("chain", "draw", *dims), by_chain
    known = {"chain": np.arange(CHAINS), "draw": np.arange(data.sizes["draw"]), **(coords or {})}
    return data.assign_coords({dim: known[str(dim)] for dim in data.dims if dim in known})


def posterior_tree(solution: Solution, draws: int, seed: int, log_likelihood: bool) -> xr.DataTree:
    counts, size = solution.counts, CHAINS * require_whole(draws, "draws", 1)
    require_drawable(counts, 3 * size)  # θ, its log, and replicated counts
    if log_likelihood:
        advice = "Ask for fewer draws, or pass log_likelihood=False; compare gives it exactly."
        require_size(size * counts.total, MAX_DRAWN_VALUES, "The pointwise log likelihood", advice)
    rng, dims = np.random.default_rng(require_whole(seed, "seed")), counts.dims
    x, prior = counts.on_dims(counts.dense()), solution.prior

    def parameters_and_replicates(alpha: Array, seen: Array) -> tuple[xr.Dataset, xr.Dataset]:
        """`alpha` is draw × group × category, where one group may stand for all."""
        log_theta = log_dirichlet(rng, seen + (alpha[:, 0] if x.ndim == 1 else alpha))
        variables = {"theta": (dims, np.exp(log_theta)), "log_theta": (dims, log_theta)}
        for name, values in prior.learned(counts, alpha[:, 0]).items():
            variables[name] = (("category",) if values.ndim > 1 else ()), values
        replicates = {"counts": (dims, multinomial(rng, x.sum(axis=-1), log_theta))}
        return chained(variables, counts.coords), chained(replicates, counts.coords)

    tree = {"observed_data": xr.Dataset({"counts": (dims, x)}, counts.coords)}
    priors = solution.draw_priors(rng, size)
    alpha = priors.alpha_in(np.arange(counts.n_groups), np.arange(counts.d))
    tree["posterior"], tree["posterior_predictive"] = parameters_and_replicates(alpha, x)
    if (prior_alpha := prior.draw_alpha(counts, rng, size)) is not None:
        before = prior_alpha.reshape(size, -1, counts.d)
        tree["prior"], tree["prior_predictive"] = parameters_and_replicates(before, 0 * x)
    log_theta = tree["posterior"]["log_theta"].to_numpy().reshape(size, counts.n_groups, counts.d)
    if log_prior := solution.log_prior(priors, log_theta):
        tree["log_prior"] = chained({name: ((), each) for name, each in log_prior.items()})
    if log_likelihood:
        _add_observations(tree, counts.dense(), log_theta, rng)
    facts = {"prior": solution.prior.name, "method": solution.method, "seed": seed}
    return xr.DataTree.from_dict(tree | {"/": xr.Dataset(attrs=facts)})


def _add_observations(
    tree: dict[str, xr.Dataset], x: Array, log_theta: Array, rng: np.random.Generator
) -> None:
    """The data again, one observation at a time, each as the position of its category.

    Leaving one out needs the likelihood, the data and the predictions along this one dimension.
    ArviZ wants no other variable beside them, so the counts stay on as a coordinate.
    """
    size = len(log_theta)
    pointwise = np.repeat(log_theta.reshape(size, -1), x.ravel(), axis=1)
    dims, coords = ("observation",), {"observation": np.arange(pointwise.shape[1])}
    tree["log_likelihood"] = chained({"observations": (dims, pointwise)}, coords)
    observed = xr.Dataset({"observations": (dims, _listed(x).ravel())}, coords)
    tree["observed_data"] = observed.assign_coords(counts=tree["observed_data"]["counts"])
    for name in [name for name in tree if name.endswith("predictive")]:
        replicates = tree[name]["counts"]
        by_group = replicates.to_numpy().reshape(log_theta.shape).swapaxes(0, 1)
        # A group's counts, in a random order, are independent observations.
        shuffled = [rng.permuted(_listed(each).reshape(size, -1), axis=1) for each in by_group]
        predicted = chained({"observations": (dims, np.hstack(shuffled))}, coords)
        tree[name] = predicted.assign_coords(counts=replicates)


def _listed(x: Array) -> Array:
    """The column of every observation in a table, row by row."""
    columns = np.arange(x.shape[1], dtype=np.min_scalar_type(-x.shape[1]))
    return np.repeat(np.tile(columns, len(x)), x.ravel())
