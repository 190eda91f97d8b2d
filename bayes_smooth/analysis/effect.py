"""`effect`: the posterior of a number that people publish, under each prior."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_smooth import priors as prior_types
from bayes_smooth.analysis.compare import rejected_usual, usual_priors
from bayes_smooth.analysis.compare.dissent import describe_dissent, rejected_for
from bayes_smooth.analysis.fit import Posterior, fit
from bayes_smooth.analysis.fit.posterior import require_proper
from bayes_smooth.analysis.result import Result
from bayes_smooth.data.containers import CountsLike, as_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.families import PriorsLike, as_priors, with_zeros_of
from bayes_smooth.numerics.roots import FARTHEST
from bayes_smooth.priors import Prior
from bayes_smooth.quantities.grammar import EffectsLike, as_quantities
from bayes_smooth.quantities.quantity import Quantity
from bayes_smooth.quantities.summary import summarise
from bayes_smooth.support.errors import require_probability
from bayes_smooth.support.words import counted, level_percent, listed, number

log = logging.getLogger(__name__)

_NOTABLE_MOVE = 0.25  # of the narrowest interval, for its median or either end
_NOTABLE_MEAN_MOVE = 0.1  # of the mean, for a quantity that is read by it
_DESCRIBED = 4
_MOST_DRAWN_CELLS = 100_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Effects(Result):
    """The main table has a row for each quantity and prior.

    `plug_in` is the quantity of the smoothed estimates, and `mcse` the largest Monte Carlo error in
    the row. A moment is NaN where there is none to give, and `note` says why. `kinds` has, by
    quantity, its value when there is `no_effect`, and whether it is read `by_mean`. Verdicts
    and sentences pass over the `rejected` priors, as those of `sensitivity` do.
    """

    counts: Counts
    priors: dict[str, Prior]
    table: pd.DataFrame
    kinds: pd.DataFrame
    level: float
    rejected: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def preview(self, rows: int) -> pd.DataFrame:
        table = self.table.head(rows)
        unused = [name for name in ("mcse", "note") if not table[name].any()]
        return table.drop(columns=unused)

    @property
    def quantities(self) -> list[str]:
        return list(self.kinds.index)

    def _under_all(self, quantity: str) -> pd.DataFrame:
        return self.table[self.table["quantity"] == quantity].set_index("prior")

    def _of(self, quantity: str) -> pd.DataFrame:
        return self._under_all(quantity).drop(list(self.rejected))

    def _excludes(self, quantity: str) -> pd.Series:
        """By prior, whether the interval leaves out the value of no effect."""
        return self._excludes_under_all(quantity).drop(list(self.rejected))

    def _excludes_under_all(self, quantity: str) -> pd.Series:
        rows, null = self._under_all(quantity), self.kinds["no_effect"][quantity]
        return (rows["lower"] > null) | (rows["upper"] < null)

    def _dissenting(self, quantity: str) -> list[str]:
        """The rejected priors that would turn a call on which the others agree."""
        excludes, judged = self._excludes_under_all(quantity), self._excludes(quantity)
        return [name for name in self.rejected if (judged != excludes[name]).all()]

    @property
    def is_disputed(self) -> bool:
        """Whether a rejected prior would turn some call."""
        return any(map(self._dissenting, self.quantities))

    def _depends(self, quantity: str) -> bool:
        rows = self._of(quantity)
        if self.kinds["by_mean"][quantity]:
            return bool(
                np.ptp(rows["mean"]) > _NOTABLE_MEAN_MOVE * max(rows["mean"].abs().max(), 0.1)
            )
        figures = rows[["lower", "median", "upper"]].clip(-FARTHEST, FARTHEST)
        narrowest = (figures["upper"] - figures["lower"]).min()
        moves = np.ptp(figures.to_numpy(), axis=0)
        return bool(
            moves.max() > _NOTABLE_MOVE * narrowest or self._excludes(quantity).nunique() > 1
        )

    @property
    def sensitive(self) -> list[str]:
        """The quantities whose figures depend on the prior."""
        return [quantity for quantity in self.quantities if self._depends(quantity)]

    @property
    def verdict(self) -> str:
        return "sensitive" if self.sensitive else "robust"

    def describe(self, quantity: str, prior: str | None = None) -> str:
        """What to conclude of one quantity.

        Parameters
        ----------
        quantity
            As it stands in the table.
        prior
            The prior to lead with; by default the one whose interval is narrowest.

        Returns
        -------
        str

        Examples
        --------
        >>> bs.effect({"a": 9, "b": 2}, "a", priors="laplace").describe("a")
        '“a” is 0.783 (95% interval 0.516 to 0.945) under laplace.'
        """
        if prior in self.rejected:
            return replace(self, rejected=()).describe(quantity, prior)
        rows = self._of(quantity)
        by_mean = self.kinds["by_mean"][quantity]
        centre = rows["mean" if by_mean else "median"]
        figures = rows[["mean"] if by_mean else ["lower", "median", "upper"]].clip(
            -FARTHEST, FARTHEST
        )
        lead = prior or (figures.iloc[:, -1] - figures.iloc[:, 0]).idxmin()
        farthest = (figures - figures.loc[lead]).abs().max(axis=1).idxmax()

        def under(name: str) -> str:
            bounds = " to ".join(number(rows[end][name]) for end in ("lower", "upper"))
            interval = "" if by_mean else f" ({level_percent(self.level)} interval {bounds})"
            return f"{number(centre[name])}{interval} under {name}"

        ends = listed(map(under, dict.fromkeys([lead, farthest])))
        text = f"“{quantity}” {'has the mean' if by_mean else 'is'} {ends}"
        if len(rows) > 1:
            text += f", so it {'' if self._depends(quantity) else 'barely '}depends on the prior"
        remarks = [self._on_no_effect(quantity), self._on_plug_in(quantity), self._on_notes(rows)]
        return " ".join([f"{text}.", *filter(None, remarks)])

    def _on_no_effect(self, quantity: str) -> str:
        null, excludes = self.kinds["no_effect"][quantity], self._excludes(quantity)
        if np.isnan(null):
            return ""
        if excludes.nunique() == 1:
            which = "Every interval" if len(excludes) > 1 else "The interval"
            text = f"{which} {'excludes' if excludes.all() else 'includes'} {number(null)}."
            return text + describe_dissent(self._dissenting(quantity))
        doing, failing = listed(excludes.index[excludes]), listed(excludes.index[~excludes])
        return f"The interval excludes {number(null)} under {doing}, but not under {failing}."

    def _on_plug_in(self, quantity: str) -> str:
        rows = self._of(quantity)
        is_outside = (rows["plug_in"] < rows["lower"]) | (rows["plug_in"] > rows["upper"])
        if self.kinds["by_mean"][quantity] or not is_outside.any():
            return ""
        prior = is_outside.idxmax()
        return (
            f"Under {prior} the plug-in value, {number(rows['plug_in'][prior])}, lies outside the "
            "interval."
        )

    @staticmethod
    def _on_notes(rows: pd.DataFrame) -> str:
        by_note = rows[rows["note"] != ""].groupby("note", sort=False).groups
        return " ".join(f"Under {listed(priors)}, {note}." for note, priors in by_note.items())

    @property
    def summary(self) -> str:
        sensitive = self.sensitive
        ordered = list(dict.fromkeys([*sensitive, *self.quantities]))
        shown = self.quantities if len(ordered) <= _DESCRIBED else ordered[:_DESCRIBED]
        sentences = [self.describe(quantity) for quantity in shown]
        if more := len(ordered) - len(shown):
            depending = len(set(sensitive) - set(shown))
            moved = f", of which the prior moves {depending}" if len(self.priors) > 1 else ""
            sentences.append(f"The table has {counted(more, 'more effect')}{moved}.")
        if self.counts.replicates is not None:
            sentences.append(
                "The intervals are those of each group's summed counts, and leave out any "
                "variation between its samples."
            )
        return " ".join([*sentences, f"(d = {self.counts.d:,})"])

    def _facts(self) -> dict[str, Any]:
        return self._named("verdict", "sensitive", "level") | {"d": self.counts.d}


def effect(
    counts: CountsLike,
    quantity: EffectsLike,
    priors: PriorsLike | None = None,
    level: float = 0.95,
    *,
    seed: int = 0,
) -> Effects:
    """The posterior of a difference, ratio, entropy or divergence, under each prior.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes.
    quantity
        Text such as "a[g] - a[h]", "logit(a[g]) - logit(a[h])", "best(a)", "entropy" or
        "psi(g, h)", or a list of these. One that names no group is worked out in each.
    priors
        By default those of `sensitivity`, and `nsb` for an entropy. The verdict then passes over
        any that the counts reject.
    level
        The probability inside each interval.
    seed
        Matters only where figures are simulated.

    Returns
    -------
    Effects

    Examples
    --------
    >>> trial = {"control": {"died": 4, "lived": 6}, "ecmo": {"died": 0, "lived": 9}}
    >>> table = bs.effect(trial, "died[control] - died[ecmo]", ["jeffreys", "laplace"]).to_frame()
    >>> table[["prior", "median", "lower", "upper"]].round(3)
          prior  median  lower  upper
    0  jeffreys   0.357  0.059  0.665
    1   laplace   0.327  0.007  0.633
    """
    counts, level = with_zeros_of(as_counts(counts), priors), require_probability(level, "level")
    quantities = as_quantities(quantity, counts)
    are_usual = priors is None
    if priors is None:
        priors = [prior for prior in usual_priors_for(counts, quantities) if prior.fits_each_group]
    named = as_priors(priors)
    fits = {name: fit(counts, prior, seed=seed) for name, prior in named.items()}
    own = () if are_usual else named.keys()
    rejected = rejected_usual({name: each.solution for name, each in fits.items()}, own)
    return effects_of_fits(fits, quantities, level, seed, rejected)


def usual_priors_for(counts: Counts, quantities: Mapping[str, Quantity]) -> list[Prior]:
    """A learned base needs draws of every cell of a quantity, which may be too many."""
    n_cells = max((quantity.n_cells for quantity in quantities.values()), default=0)
    usual = usual_priors(counts, with_learned_bases=n_cells <= _MOST_DRAWN_CELLS)
    if any(quantity.is_of_entropy for quantity in quantities.values()):
        usual.append(prior_types.nsb())
    return usual


def effects_of_fits(
    fits: Mapping[str, Posterior],
    quantities: Mapping[str, Quantity],
    level: float,
    seed: int,
    rejected: Sequence[str] = (),
) -> Effects:
    by_prior = {}
    for name, posterior in fits.items():
        require_proper(posterior, "used for an effect")
        log.info("Working out the effects under %s", name)
        by_prior[name] = summarise(list(quantities.values()), posterior.solution, level, seed)
    rows = [
        {"quantity": text, "prior": name, **asdict(summaries[position])}
        for position, text in enumerate(quantities)
        for name, summaries in by_prior.items()
    ]
    kinds = {
        "no_effect": np.array([each.no_effect for each in quantities.values()], dtype=float),
        "by_mean": [each.is_read_by_mean for each in quantities.values()],
    }
    named_rows = np.unique(np.concatenate([each.rows for each in quantities.values()]))
    solutions = {name: posterior.solution for name, posterior in fits.items()}
    return Effects(
        counts=next(iter(fits.values())).counts,
        priors={name: posterior.prior for name, posterior in fits.items()},
        table=pd.DataFrame(rows),
        kinds=pd.DataFrame(kinds, pd.Index(list(quantities), name="quantity")),
        level=level,
        rejected=rejected_for(named_rows, rejected, solutions),
    )
