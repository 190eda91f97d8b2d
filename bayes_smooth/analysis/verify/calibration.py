"""Simulation-based calibration: whether simulated truths rank uniformly among their draws."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.result import Result
from bayes_smooth.families import model_of
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError, require_whole

if TYPE_CHECKING:
    import xarray as xr

log = logging.getLogger(__name__)

_FALSE_ALARM_RATE = 0.002


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """`ranks` holds one row a simulation, scaled to (0, 1)."""

    ranks: pd.DataFrame
    design: str

    def to_frame(self) -> pd.DataFrame:
        p_values = [_uniformity(ranks) for ranks in self.ranks.to_numpy().T]
        table = pd.DataFrame({"quantity": self.ranks.columns, "p_value": p_values})
        return table.assign(uniform=table["p_value"] > _FALSE_ALARM_RATE / len(table))

    @property
    def verdict(self) -> str:
        return "agrees" if self.to_frame()["uniform"].all() else "disagrees"

    @property
    def summary(self) -> str:
        outcome = "passed" if self.verdict == "agrees" else "failed"
        return (
            f"Simulation-based calibration {outcome}, on {len(self.ranks)} "
            f"simulations of {self.design}."
        )

    def to_datatree(self) -> "xr.DataTree":
        """The ranks, for `arviz.plot_ecdf_pit`.

        Returns
        -------
        xarray.DataTree

        Examples
        --------
        >>> list(bs.verify([9, 2], sbc=20).calibration.to_datatree().children)
        ['prior_sbc']
        """
        import xarray as xr

        ranks = {
            name: (("chain", "draw"), rank.to_numpy()[None]) for name, rank in self.ranks.items()
        }
        return xr.DataTree.from_dict({"prior_sbc": xr.Dataset(ranks)})

    def _facts(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "simulations": len(self.ranks)}


def _uniformity(ranks: Array) -> float:
    """A p value. Folding the ranks turns a posterior that is too wide or narrow into a shift."""
    from scipy.stats import cramervonmises

    as_given = cramervonmises(ranks, "uniform").pvalue
    folded = cramervonmises(abs(2 * ranks - 1), "uniform").pvalue
    return float(min(1, 2 * min(as_given, folded)))


def can_calibrate(posterior: Posterior) -> bool:
    return model_of(posterior.counts, posterior.prior).can_calibrate


def calibrate(posterior: Posterior, simulations: int) -> Calibration:
    simulations = require_whole(simulations, "the number of simulations", 20, 5000)
    name = posterior.prior.name
    if not can_calibrate(posterior):
        raise InputError(f"simulation-based calibration does not cover the prior {name}")
    log.info("Calibrating %s on %d simulations", name, simulations)
    model = model_of(posterior.counts, posterior.prior)
    ranks, design = model.calibration_ranks(simulations, posterior.seed)
    return Calibration(ranks, design)
