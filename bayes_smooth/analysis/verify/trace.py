"""Draws of θ from the user's own sampler, lined up with the counts."""

import os
import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_smooth.data.counts import Counts, positions
from bayes_smooth.data.partition import Partition
from bayes_smooth.mcmc.draws import Draws
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import PathLike, reading
from bayes_smooth.support.words import counted, listed

if TYPE_CHECKING:
    import xarray as xr

type TraceLike = xr.DataTree | xr.Dataset | xr.DataArray | PathLike
"""An ArviZ tree, its posterior group, θ alone, or a NetCDF file of the tree."""

FORM = "the user's own"

_FEWEST_DRAWS = 8
_SUM_TOLERANCE = 1e-3  # Stan writes six digits


def draws_of_trace(trace: TraceLike, partition: Partition) -> Draws:
    counts = partition.counts
    posterior, divergences = _posterior_group(trace)
    name = _name_of_theta(posterior, counts)
    theta = _aligned(posterior[name], counts)
    if not np.isfinite(theta).all():
        raise InputError(f"{name} in the trace has missing values; was the run interrupted?")
    if not _is_on_simplex(theta):
        raise InputError(f"{name} in the trace is not probabilities that add up to 1 in each group")
    n_chains, n_draws = theta.shape[:2]
    if not n_chains:
        raise InputError("the trace has no chains")
    if n_draws < _FEWEST_DRAWS:
        raise InputError(f"the trace has {counted(n_draws, 'draw')} a chain; it needs hundreds")
    fields = {
        "divergences": divergences,
        "form": FORM,
        "description": f"{counted(n_chains, 'chain')} of {n_draws:,} draws of {name}, compared "
        f"for {partition}",
    }
    if f"log_{name}" in posterior and posterior[f"log_{name}"].dims == posterior[name].dims:
        log_theta = _aligned(posterior[f"log_{name}"], counts)
        if np.isfinite(log_theta).all() and np.allclose(np.exp(log_theta), theta, 1e-4, 1e-30):
            return Draws.of_log_theta(_split(log_theta).astype(float), partition, **fields)
    return Draws.of_theta(_split(theta), partition, **fields)


def _posterior_group(trace: TraceLike) -> tuple["xr.Dataset", int]:
    """Also the number of divergences, where the trace records them."""
    import xarray as xr

    if isinstance(trace, str | os.PathLike):
        with reading(trace) as stream:
            try:
                trace = xr.load_datatree(stream, engine="h5netcdf")
            except (OSError, ValueError, KeyError):
                raise InputError("not a NetCDF file; save the tree with to_netcdf") from None
    if isinstance(trace, xr.DataArray):
        return trace.to_dataset(name="theta"), 0
    if isinstance(trace, xr.Dataset):
        return trace, 0
    if not isinstance(trace, xr.DataTree):
        raise InputError(f"the trace must be an ArviZ tree, not a {type(trace).__name__}")
    groups = trace.children
    diverging = groups["sample_stats"].get("diverging") if "sample_stats" in groups else None
    posterior = groups.get("posterior", trace).to_dataset()
    return posterior, 0 if diverging is None else int(diverging.to_numpy().sum())


def _name_of_theta(posterior: "xr.Dataset", counts: Counts) -> str:
    """`theta`, or else the one variable that could be it."""
    if "theta" in posterior.data_vars:
        return "theta"
    if not posterior.data_vars:
        raise InputError("the trace has no posterior draws")
    candidates = []
    for name, variable in posterior.data_vars.items():
        try:
            if _is_on_simplex(_aligned(variable, counts)):
                candidates.append(str(name))
        except InputError:
            continue
    if len(candidates) != 1:
        names = listed(candidates or list(map(str, posterior.data_vars))[:10])
        raise InputError(
            f"cannot tell which of {names} in the trace is θ, with one probability for each of the "
            f"{counts.n_groups * counts.d:,} cells; name it theta"
        )
    return candidates[0]


def _is_on_simplex(theta: Array) -> bool:
    return bool((theta >= 0).all() and (abs(theta.sum(axis=-1) - 1) < _SUM_TOLERANCE).all())


def _aligned(variable: "xr.DataArray", counts: Counts) -> Array:
    """Chain × draw × group × category, in the order of the counts."""
    where = f"{variable.name} in the trace"
    if "draw" not in variable.dims or variable.dtype.kind != "f":
        raise InputError(f"{where} must hold real numbers, along a dimension named draw")
    if "chain" not in variable.dims:
        variable = variable.expand_dims("chain")
    dims = [dim for dim in variable.dims if dim not in ("chain", "draw")]
    axes = [counts.categories] if counts.groups is None else [counts.groups, counts.categories]
    if len(dims) == 2 and counts.n_groups == 1:  # one group may or may not have a dimension
        variable = variable.squeeze([dim for dim in dims if variable.sizes[dim] == 1], drop=True)
        dims = [dim for dim in dims if dim in variable.dims]
    axes = axes[-1:] if counts.n_groups == 1 else axes
    if len(dims) == len(axes) == 2 and _is_transposed(variable.get_index(dims[0]), *axes):
        dims.reverse()
    shape, wanted = tuple(variable.sizes[dim] for dim in dims), tuple(map(len, axes))
    if shape != wanted:
        raise InputError(f"{where} has the shape {shape}, and the counts {wanted}")
    for dim, labels in zip(dims, axes, strict=True):
        if dim not in variable.coords:
            continue
        own = variable.get_index(dim)
        if own.astype(str).has_duplicates:
            raise InputError(f"{where} repeats a label along {dim}")
        if not _is_numbering(own, labels):
            variable = variable.isel({dim: positions(own, labels, f"{where} lacks the")})
    values = variable.transpose("chain", "draw", *dims).to_numpy()
    return values.reshape(*values.shape[:2], counts.n_groups, counts.d)


def _is_numbering(own: pd.Index, labels: pd.Index) -> bool:
    """Whether a sampler merely numbered a dimension, from 0 or 1, so that position decides."""
    if not any(own.equals(pd.RangeIndex(start, start + len(own))) for start in (0, 1)):
        return False
    if re.search(r"_dim_\d+$", str(own.name)) or set(own.astype(str)) != set(labels.astype(str)):
        return True
    # ArviZ numbers a named dimension from 0 if it was given no labels.
    is_unclear = own[0] == 0 and own.name not in ("group", "category")
    if is_unclear and not own.astype(str).equals(labels.astype(str)):
        raise InputError(
            f"{own.name} in the trace runs from 0, which may be positions or the counts' labels, "
            "and those are in another order; sort the counts, or name it category or group"
        )
    return False


def _is_transposed(first: pd.Index, groups: pd.Index, categories: pd.Index) -> bool:
    if len(groups) != len(categories):
        return len(first) == len(categories)
    labels = set(first.astype(str))
    has_their_labels = set(categories.astype(str)) == labels != set(groups.astype(str))
    return first.name == "category" or (has_their_labels and not _is_numbering(first, categories))


def _split(draws: Array) -> Array:
    """A single chain as its two halves, since R-hat needs two."""
    half = draws.shape[1] // 2
    return draws if len(draws) > 1 else draws[0, : 2 * half].reshape(2, half, *draws.shape[2:])
