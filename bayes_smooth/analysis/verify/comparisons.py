"""Hold one run of the sampler against a posterior, in the same way for every family."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, ndtri

from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.verify.agreement import Sampled, compare_chances, critical_z, named
from bayes_smooth.analysis.verify.claims import SampledParts, Stated
from bayes_smooth.analysis.verify.effects import StatedEffect
from bayes_smooth.analysis.verify.shown import LEVEL, Shown
from bayes_smooth.data.partition import Partition
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.solution import QUANTILE_DRAWS, Solution
from bayes_smooth.mcmc.diagnostics import MIN_ESS, Diagnostics
from bayes_smooth.mcmc.draws import Draws
from bayes_smooth.numerics.arrays import Array, spread
from bayes_smooth.numerics.beta import log_odds_moments
from bayes_smooth.numerics.sums import total_sd
from bayes_smooth.support.words import number

_INSIDE = f"share inside the {LEVEL:.0%} interval"
_POWER_Z = float(ndtri(0.95))
_KEPT_TRACES = 4
# How far a simulated figure may lie from that of its own draws, and if binned by strength.
_SIMULATED_TOLERANCE, _POOLED_TOLERANCE = 0.05, 0.2
_ALPHA_ERRORS = np.logspace(-7, 3, 401)

# A rare category's θ is nearly always almost zero, so its average says little; its log does. These
# are the least concentrations (x + α, under a fixed prior) at which θ itself is compared.
_MEAN_FROM, _SD_FROM = 0.499, 2.999
_UNRESOLVED_FROM = 1e20
# Past these kurtoses, a mixture's mean or sd is ruled by components too rare to be drawn.
_MEAN_KURTOSIS, _SD_KURTOSIS = 30, 6


@dataclass(frozen=True, eq=False)
class Run:
    """A run, and what follows from holding it against the solution."""

    posterior: Posterior
    partition: Partition
    draws: Draws
    claims: Sequence[Stated] = ()
    effects: Sequence[StatedEffect] = ()

    @cached_property
    def solution(self) -> Solution:
        return self.posterior.solution.of_groups(np.unique(self.partition.row), jointly=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a comparison."""
        tables = [*self._of_parameters(), self._of_parts(), *self._of_intervals()]
        tables += [self._of_unseen_mass(), *self._of_claims()]
        tables += [table for of_effect, _ in self._of_effects for table in of_effect]
        if self.solution.has_strength and not self.draws.parameters:
            tables.append(self._of_response)
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """Of everything that is compared."""
        parameters = [draws[..., None] for draws in self.draws.parameters.values()]
        is_usable = ~self.underflows | self.underflows.all()
        compared = np.concatenate([*parameters, self._log_odds[..., is_usable]], axis=-1)
        return Diagnostics.of(compared, self.draws.divergences)

    @property
    def doubt(self) -> str:
        """Why no verdict can be reached from any run; empty if one can."""
        if self._concentration.max() >= _UNRESOLVED_FROM:
            return "the posterior is narrower than a double can resolve"
        if self.solution.effective_draws < MIN_ESS:
            return "the other route, which is approximate, has too few effective draws"
        if self.underflows.all():
            return "θ underflows in every cell, so the draws need log_theta too"
        return self.draws.doubt

    @property
    def inconsistency(self) -> str:
        """A figure that is shown, and is not that of the distribution which the draws confirm.

        This covers rare cells, where only the draws' log odds can be compared.
        """
        single = self.partition.is_single
        mixture, cells = self.solution.mixture, self.partition.single_cells
        mean, sd = mixture.over_cells(cells, Marginal.moments, budget=len(mixture) * len(cells))
        tolerance = _POOLED_TOLERANCE if self.solution.pools else _SIMULATED_TOLERANCE
        if self.solution.is_exact:
            tolerance = 1e-4
        for name, shown, own in (("mean", self._shown.mean, mean), ("sd", self._shown.sd, sd)):
            for i in np.flatnonzero(~np.isclose(shown, own, rtol=tolerance, atol=0)):
                return (
                    f"the {name} of {self._names[single][i]} is given as {number(shown[i], 5)}, "
                    f"but its distribution has {number(own[i], 5)}"
                )
        return ""

    @cached_property
    def underflows(self) -> Array:
        """For each part, whether its θ or 1 - θ may be too small for the draws to hold."""
        if not self.draws.floor:
            return np.zeros(len(self.partition), dtype=bool)
        bounds = self._marginal.log_odds_interval(1 - 1e-6)
        return np.asarray(np.abs(bounds).max(axis=0) > -self._log_floor)

    @property
    def untested_claims(self) -> list[str]:
        pairs = zip(self.claims, self._claims_hold, strict=True)
        return [stated.claim.text for stated, holds in pairs if holds is None]

    @property
    def untested_effects(self) -> list[str]:
        return [gap for _, gap in self._of_effects if gap]

    @property
    def detectable_error(self) -> float:
        """The relative error in α that the run would notice 19 times in 20."""
        if not self.solution.has_strength:
            return np.inf
        margin = critical_z(len(self.table)) + _POWER_Z
        if self.draws.parameters:  # the first row is the mean of the log of the scale
            return float(np.expm1(margin * self.table["mcse"].iloc[0]))
        response = self._log_odds_shift(_ALPHA_ERRORS) @ self._direction
        noticed = response > margin * self._of_response["mcse"].iloc[0]
        return float(_ALPHA_ERRORS[noticed.argmax()]) if noticed.any() else np.inf

    @property
    def traces(self) -> dict[str, Array]:
        """The draws of a few quantities, to plot."""
        if self.draws.parameters:
            return dict(list(self.draws.parameters.items())[:2])
        singles = np.flatnonzero(self.partition.is_single)
        shown = singles[spread(self._marginal.mean()[singles], _KEPT_TRACES)[::-1]]
        return {f"log odds of {self._names[i]}": self._log_odds[..., i] for i in shown}

    # What the two routes say of each part

    @cached_property
    def _log_odds(self) -> Array:
        log_theta = self.draws.log_theta
        return np.asarray(log_theta - self.partition.of_others(log_theta, np.logaddexp))

    @cached_property
    def _marginal(self) -> Marginal:
        return self.solution.components(QUANTILE_DRAWS).part_marginal(self.partition)

    @property
    def _exact_draws(self) -> float:
        """What the marginals are worth, where they too come from Monte Carlo draws."""
        effective, n_drawn = self.solution.effective_draws, len(self._marginal.weight)
        return effective if np.isinf(effective) else min(effective, n_drawn)

    @cached_property
    def _labels(self) -> pd.DataFrame:
        groups = self.partition.counts.groups
        of_parts = "" if groups is None else groups[self.partition.row].astype(str)
        categories = [part.label for part in self.partition.parts]
        return pd.DataFrame({"group": of_parts, "category": categories})

    @cached_property
    def _names(self) -> Array:
        labels = self._labels
        return np.asarray((labels["group"] + " " + labels["category"]).str.strip())

    @cached_property
    def _shown(self) -> Shown:
        return Shown.of(self.posterior, self.partition)

    @cached_property
    def _concentration(self) -> Array:
        """min(a, b) of the Beta with the same mean and sd."""
        mean, sd = self._marginal.moments()
        minor = np.minimum(mean, self._marginal.complement().mean())
        return np.asarray((minor / np.maximum(sd, np.finfo(float).tiny)) ** 2 * (1 - minor) - minor)

    @cached_property
    def _theta(self) -> Sampled:
        mean, sd = self._marginal.moments()
        single = self.partition.is_single
        mean[single], sd[single] = self._shown.mean, self._shown.sd
        return Sampled(self._labels, expit(self._log_odds), mean, sd, self._exact_draws)

    @cached_property
    def _odds(self) -> Sampled:
        weight = self._marginal.weight
        means, sds = log_odds_moments(*self._marginal.beta_parameters)
        mean, sd = weight @ means, total_sd(weight, means, sds)
        return Sampled(self._labels, self._log_odds, mean, sd, self._exact_draws)

    @cached_property
    def _odds_kurtosis(self) -> Array:
        return _kurtosis(self._marginal.weight, *log_odds_moments(*self._marginal.beta_parameters))

    # The comparisons

    def _of_parameters(self) -> list[pd.DataFrame]:
        drawn = self.draws.parameters
        if not drawn:
            return []
        by_component = self.solution.parameters(np.unique(self.partition.single_cells.column))
        values = np.stack([by_component[name] for name in drawn], axis=-1)
        weight = self.solution.mixture.weight
        sampled = Sampled(
            labels=named(list(drawn)),
            draws=np.stack(list(drawn.values()), axis=-1),
            mean=weight @ values,
            sd=total_sd(weight, values),
            exact_draws=self.solution.effective_draws,
        )
        tables = [sampled.compare_means("mean"), sampled.compare_sds("sd")]
        if grid := self.posterior.alpha_posterior:
            lower, upper = np.log(grid.interval(LEVEL))
            log_alpha = sampled.draws[..., :1]
            inside = (lower <= log_alpha) & (log_alpha <= upper)
            tables.append(compare_chances(named(["log α"]), _INSIDE, inside, LEVEL, np.inf))
        return tables

    def _of_parts(self) -> pd.DataFrame:
        theta, odds, marginal = self._theta, self._odds, self._marginal
        resolved = (theta.sd > 1e-11 * theta.mean) & (self._concentration < _UNRESOLVED_FROM)
        resolved &= self.draws.is_comparable
        kurtosis = _kurtosis(marginal.weight, marginal.component_means, marginal.component_sds)
        has_mean = resolved & (self._concentration >= _MEAN_FROM) & (kurtosis < _MEAN_KURTOSIS)
        has_sd = resolved & (self._concentration >= _SD_FROM) & (kurtosis < _SD_KURTOSIS)
        in_odds = self.draws.is_comparable & ~has_sd & (self._odds_kurtosis < _SD_KURTOSIS)
        in_odds &= ~self.underflows
        tables = [
            theta.only(has_mean).compare_means("mean"),
            theta.only(has_sd).compare_sds("sd"),
            odds.only(in_odds).compare_means("mean log odds"),
            odds.only(in_odds).compare_sds("sd of log odds"),
        ]
        return pd.concat(tables).sort_index(kind="stable")

    def _of_intervals(self) -> list[pd.DataFrame]:
        """Each cell's coverage, and then each tail of all the cells, which is the keener test."""
        is_compared = self.partition.is_single & ~self.underflows
        if not is_compared.any():
            return []
        lower, upper = self._shown.bounds[:, is_compared[self.partition.is_single]]
        below, above = (
            self._log_odds[..., is_compared] < lower,
            self._log_odds[..., is_compared] > upper,
        )
        labels, tail = self._labels[is_compared], np.array([(1 - LEVEL) / 2])
        tables = [compare_chances(labels, _INSIDE, ~(below | above), LEVEL, self._exact_draws)]
        for side, is_beyond in (("below", below), ("above", above)):
            share = is_beyond.mean(axis=-1, keepdims=True)
            of_all = Sampled(
                named(["(all single cells)"]), share, tail, np.ones(1), self._exact_draws
            )
            tables.append(of_all.compare_means(f"share {side} the {LEVEL:.0%} interval"))
        return tables

    def _of_unseen_mass(self) -> pd.DataFrame:
        partition, rows = self.partition, np.unique(self.partition.row)
        groups = partition.counts.take(rows)
        marginal = self.solution.unseen_marginal(groups)
        is_unseen = (partition.row[:, None] == rows) & (partition.count[:, None] == 0)
        _, sd = marginal.moments()
        mean = self.posterior.group_frame(rows.tolist())["unseen_mass"].to_numpy()
        labels = self._labels[np.diff(partition.row, prepend=-1) > 0].assign(
            category="(all unseen)"
        )
        sampled = Sampled(labels, self._theta.draws @ is_unseen, mean, sd, self._exact_draws)
        is_a_sum = (is_unseen.sum(axis=0) > 1) & (groups.totals > 0)
        is_resolved = (sd < mean) & (sd > 1e-11 * mean)
        return sampled.only(is_a_sum & is_resolved).compare_means("mean")

    @cached_property
    def _parts(self) -> SampledParts:
        log_theta = self.draws.log_theta
        if not self.draws.keeps_masses:
            log_theta = log_expit(self._log_odds)
            log_theta[log_theta < self._log_floor] = self._log_floor  # so that these show as ties
        return SampledParts(self.partition, log_theta, self.draws.keeps_masses)

    @cached_property
    def _claims_hold(self) -> list[Array | None]:
        return [self._parts.holds(stated.claim) for stated in self.claims]

    @cached_property
    def _of_effects(self) -> list[tuple[list[pd.DataFrame], str]]:
        return [
            effect.compare(self._parts, self._exact_draws, self.underflows)
            for effect in self.effects
        ]

    @property
    def _log_floor(self) -> float:
        return float(np.log(2 * self.draws.floor)) if self.draws.floor else -np.inf

    def _of_claims(self) -> Iterator[pd.DataFrame]:
        for stated, holds in zip(self.claims, self._claims_hold, strict=True):
            if holds is not None:
                label, worth = named([f"“{stated.claim.text}”"]), stated.exact_draws
                worth = min(worth, self._exact_draws)
                yield compare_chances(
                    label, "probability", holds[..., None], stated.probability, worth
                )

    def _log_odds_shift(self, errors: Array) -> Array:
        """How far each exact mean log odds, in sd, moves if α is off by each of these shares."""
        spoilt = self._marginal.scaled(1 + errors[:, None, None])
        means, _ = log_odds_moments(*spoilt.beta_parameters)
        return np.asarray((spoilt.weight @ means - self._odds.mean) / self._odds.sd)

    @cached_property
    def _direction(self) -> Array:
        shift = self._log_odds_shift(np.array([1e-3]))[0] * (self._odds_kurtosis < _SD_KURTOSIS)
        shift[self.underflows] = 0
        return np.asarray(shift / (np.linalg.norm(shift) or 1))

    @cached_property
    def _of_response(self) -> pd.DataFrame:
        """Small shifts in many parts add up: this one comparison is the most sensitive to α."""
        combined = (self._log_odds - self._odds.mean) / self._odds.sd @ self._direction
        sampled = Sampled(
            named(["(all blocks)"]), combined[..., None], np.zeros(1), np.ones(1), self._exact_draws
        )
        return sampled.compare_means("log odds, weighted by response to α")


def _kurtosis(weight: Array, means: Array, sds: Array) -> Array:
    """How unevenly a mixture's variance is shared among its components; 1 if evenly."""
    spread_of_each = np.hypot(sds, means - weight @ means)
    overall = np.maximum(total_sd(weight, means, sds), np.finfo(float).tiny)
    return np.asarray(weight @ np.minimum(spread_of_each / overall, 1e50) ** 4)
