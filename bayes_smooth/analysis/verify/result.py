"""What `verify` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.result import Result
from bayes_smooth.analysis.verify import trace
from bayes_smooth.analysis.verify.agreement import critical_z
from bayes_smooth.analysis.verify.audit import Audit
from bayes_smooth.analysis.verify.calibration import Calibration
from bayes_smooth.mcmc.diagnostics import Diagnostics
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.words import percent

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Verification(Result):
    """`sampler_verdict` is about PyMC and the exact answer alone; `verdict` covers all checks.

    `detectable_error` is the smallest relative error in α that this run would have noticed 19
    times in 20. `unconfirmed` lists what it did not test, such as groups that were not sampled.
    """

    posterior: Posterior
    sampler_verdict: str
    reason: str
    unconfirmed: tuple[str, ...]
    table: pd.DataFrame
    diagnostics: Diagnostics
    form: str
    sampled: str
    detectable_error: float
    traces: dict[str, Array]
    audit: Audit | None = None
    calibration: Calibration | None = None

    @property
    def prior(self) -> str:
        return self.posterior.prior.name

    @property
    def d(self) -> int:
        return self.posterior.d

    @property
    def verdict(self) -> str:
        """One of "agrees", "disagrees" and "inconclusive"."""
        parts = [part.verdict for part in (self.audit, self.calibration) if part]
        return worst_verdict([self.sampler_verdict, *parts])

    @property
    def z_limit(self) -> float:
        """The largest |z| that passes, given the number of comparisons."""
        return critical_z(len(self.table))

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def preview(self, rows: int) -> pd.DataFrame:
        return self.audit.preview(rows) if self.audit else super().preview(rows)

    def to_datatree(self) -> "xr.DataTree":
        """The draws of a few sampled quantities, for ArviZ's diagnostic plots.

        Returns
        -------
        xarray.DataTree

        Examples
        --------
        >>> list(bs.verify({"a": 9, "b": 2}).to_datatree().posterior.data_vars)
        ['log odds of a', 'log odds of b']
        """
        import xarray as xr

        traces = {
            name.replace("/", "\N{DIVISION SLASH}"): (("chain", "draw"), draws)
            for name, draws in self.traces.items()
        }
        data = xr.Dataset(traces)
        numbered = data.assign_coords({dim: np.arange(size) for dim, size in data.sizes.items()})
        return xr.DataTree.from_dict({"posterior": numbered})

    @property
    def summary(self) -> str:
        is_simulated = np.isfinite(self.posterior.solution.effective_draws)
        answer = "the other route" if is_simulated else "the exact answer"
        is_users = self.form == trace.FORM
        opening = f"{'The trace' if is_users else 'PyMC'} {self.sampler_verdict} with {answer}"
        if self.sampler_verdict == "inconclusive":
            opening = "The trace cannot be relied on" if is_users else "Sampling was inconclusive"
        text = f"{opening} for {self.prior} (d = {self.d:,}): {self.reason}."
        text += (
            f" It has {self.sampled}."
            if is_users
            else f" It sampled {self.sampled} (form: {self.form})."
        )
        if self.sampler_verdict == "agrees" and self.unconfirmed:
            text += f" Not confirmed: {'; '.join(self.unconfirmed)}."
        if self.sampler_verdict == "agrees" and np.isfinite(self.detectable_error):
            text += f" An error of {percent(self.detectable_error)} in α would have been noticed."
        elif self.sampler_verdict == "agrees" and self.posterior.solution.has_strength:
            text += " α has too little effect here for an error in it to be noticed."
        if self.audit:
            text = f"{self.audit.summary} {text}"
        if self.calibration:
            text += f" {self.calibration.summary}"
        return text

    def _facts(self) -> dict[str, Any]:
        facts = self._named("verdict", "sampler_verdict", "prior", "d", "reason", "form", "sampled")
        facts["unconfirmed"] = list(self.unconfirmed)
        facts |= self._named("detectable_error", "audit", "calibration")
        return facts | {"diagnostics": vars(self.diagnostics)}


def worst_verdict(verdicts: list[str]) -> str:
    return min(verdicts, key=["disagrees", "inconclusive", "agrees"].index)
