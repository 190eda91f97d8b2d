"""Draws to be held against the exact answer, whichever sampler made them."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp

from bayes_smooth.data.partition import Partition
from bayes_smooth.numerics.arrays import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Draws:
    """One run of a sampler, for `verify`.

    Attributes
    ----------
    log_theta
        Chain × draw × part of a partition; right up to a constant in each group and draw.
    keeps_masses
        Whether that constant is the group's weight in the table, as with gamma variables.
    parameters
        Chain × draw for each learned parameter, under the names that the solution uses.
    is_comparable
        For each part, whether it was drawn closely enough to be compared; by default all were.
    form, description
        How the model was written, and what was sampled.
    assumed
        Any approximation that the exact route makes too, so that the run cannot test it.
    doubt
        Why the draws may be unreliable whatever their diagnostics, if that is known.
    stray
        The most θ that any draw puts on a cell which is declared impossible.
    floor
        The θ below which draws have lost their digits.
    """

    log_theta: Array
    divergences: int
    form: str
    description: str
    assumed: str = ""
    doubt: str = ""
    floor: float = 0.0
    keeps_masses: bool = False
    stray: float = 0.0
    is_comparable: Array | bool = True
    parameters: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of_log_theta(cls, log_theta: Array, partition: Partition, **fields: Any) -> Self:
        """From draws of every cell, chain × draw × group × category."""
        by_part = [
            logsumexp(log_theta[:, :, part.row, partition.columns_of(part)], axis=-1)
            for part in partition.parts
        ]
        if (impossible := partition.counts.impossible) is not None:
            fields["stray"] = float(np.exp(log_theta[:, :, impossible].max()))
        return cls(log_theta=np.stack(by_part, axis=-1), **fields)

    @classmethod
    def of_theta(cls, theta: Array, partition: Partition, **fields: Any) -> Self:
        """The same from θ itself, which can underflow."""
        floor = 1e5 * float(np.finfo(theta.dtype).tiny)
        log_theta = np.log(np.maximum(theta, floor), dtype=float)
        return cls.of_log_theta(log_theta, partition, floor=floor, **fields)
