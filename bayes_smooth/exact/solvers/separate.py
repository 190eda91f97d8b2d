"""Mixtures, historical priors and a prior for each group. Every group is solved on its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logsumexp

from bayes_smooth.data.column_sets import ColumnSet
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import leave_out
from bayes_smooth.exact.curves import log_orderings
from bayes_smooth.exact.groupwise import GroupwiseSolution
from bayes_smooth.exact.joint import Candidates
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import CLOSED_FORM, Scores, Solution, Variables
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.quadrature import resolve
from bayes_smooth.numerics.special import log_rising
from bayes_smooth.priors import SeparatePrior, Symmetric
from bayes_smooth.priors.components import Components, GroupComponents
from bayes_smooth.support.errors import MAX_OUTPUT_CELLS, InputError, require_size

MAX_LEARNED_DISCOUNTS = 1000


@dataclass(frozen=True, eq=False)
class _Block:
    """Candidates that some groups share, and log p(candidate, observations), group × candidate."""

    rows: Array
    alpha: Array
    member: Array
    discount: Array
    log_joint: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class SeparateSolution(GroupwiseSolution):
    """For each kind and candidate, `member` is its component, and `discount` is NaN or its own."""

    prior: SeparatePrior
    member: Array
    discount: Array
    group_evidence: Array

    @classmethod
    def solve(cls, counts: Counts, prior: SeparatePrior, seed: int) -> Self:
        what = f"A prior of the kind {prior.kind}, with an entry for every cell,"
        require_size(counts.n_groups * counts.d, MAX_OUTPUT_CELLS, what, "Use a smaller table.")
        blocks = _blocks(counts, prior.in_groups(counts))
        width = max(len(block.alpha) for block in blocks)
        require_size(len(blocks) * width * counts.d, MAX_OUTPUT_CELLS, "The prior", "")
        kind, log_joint = (
            np.empty(counts.n_groups, np.intp),
            np.full((counts.n_groups, width), -np.inf),
        )
        for position, block in enumerate(blocks):
            kind[block.rows] = position
            log_joint[block.rows, : len(block.alpha)] = block.log_joint

        def padded(name: str) -> Array:
            """Candidates are repeated, with no weight, until all kinds have as many."""
            each = [getattr(block, name) for block in blocks]
            return np.array([own[np.minimum(np.arange(width), len(own) - 1)] for own in each])

        evidence, discount = logsumexp(log_joint, axis=1), padded("discount")
        return cls.of(
            Candidates(padded("alpha"), kind),
            np.exp(log_joint - evidence[:, None]),
            counts=counts,
            prior=prior,
            log_evidence_counts=float(evidence.sum()) + log_orderings(counts.tally()),
            method=CLOSED_FORM if np.isnan(discount).all() else "quadrature",
            seed=seed,
            member=padded("member"),
            discount=discount,
            group_evidence=evidence,
        )

    @cached_property
    def before(self) -> GroupComponents:
        return self.prior.in_groups(self.counts)

    @property
    def strength(self) -> float:
        """The groups' average; under one symmetric prior, α d as if every cell were possible."""
        if self.counts.impossible is not None and isinstance(self.prior, Symmetric):
            return self.prior.pseudocounts(self.counts) * self.counts.d
        return super().strength

    @property
    def base(self) -> Array:
        new = self.counts.as_new_group()
        return self.prior.for_groups_of(new).in_groups(new).of_group(0).mean

    def least_alpha(self, row: int, cells: ColumnSet) -> float:
        fixed = self.before.of_group(row).fixed
        return float(fixed[:, cells.holds(np.arange(self.counts.d))].sum(axis=1).min())

    def group_scores(self) -> Scores:
        return Scores(self.group_evidence, self.method, is_exact=True)

    def refit(self, training: Counts) -> Solution:
        return self.solve(training, self.prior.for_groups_of(training), self.seed)

    def for_new_group(self) -> Solution:
        return self.refit(self.counts.as_new_group())

    def component_frame(self, rows: Array) -> pd.DataFrame:
        tables, before = [], self.before.take(rows)
        for components, places in zip(before.kinds, before.rows_by_kind(), strict=True):
            own = rows[places]
            kind, weights = self.candidates.kind[own], self.weights[own]
            discounted = weights * np.nan_to_num(self.discount[kind])
            names = np.array(components.names)
            for name in dict.fromkeys(components.names):
                is_member = (names == name)[self.member[kind]]
                weight = (weights * is_member).sum(axis=1)
                table = {"row": own, "component": name}
                table |= {"prior_weight": components.weight[names == name].sum(), "weight": weight}
                if components.learns[names == name].any():
                    table["discount"] = (discounted * is_member).sum(axis=1) / np.maximum(
                        weight, 1e-300
                    )
                tables.append(pd.DataFrame(table))
        return pd.concat(tables).sort_values("row", kind="stable", ignore_index=True)

    def variables(self) -> Variables:
        return super().variables() | {
            "candidate_component": (("kind", "candidate"), self.member),
            "candidate_discount": (("kind", "candidate"), self.discount),
            "log_evidence": (("group",), self.group_evidence),
        }

    @classmethod
    def restore(cls, variables: Mapping[str, Array], **fields: Any) -> Self:
        return super().restore(
            variables,
            member=variables["candidate_component"],
            discount=variables["candidate_discount"],
            group_evidence=variables["log_evidence"],
            **fields,
        )


def _blocks(counts: Counts, priors: GroupComponents) -> list[_Block]:
    pairs = list(zip(priors.kinds, priors.rows_by_kind(), strict=True))
    if sum(len(rows) for own, rows in pairs if own.learns.any()) > MAX_LEARNED_DISCOUNTS:
        raise InputError(
            f"a discount is learned for up to {MAX_LEARNED_DISCOUNTS:,} groups; fix it"
        )
    blocks = []
    for components, rows in pairs:
        if components.learns.any():
            blocks += [_with_discount(counts, components, row) for row in rows]
        else:
            blocks.append(_without_discount(counts, components, rows))
    return blocks


def _without_discount(counts: Counts, components: Components, rows: Array) -> _Block:
    size, alpha = len(components), components.fixed
    dirichlets = Mixture(counts.d, np.ones(size), components.weight, alpha)
    likelihood = leave_out.group_likelihood(dirichlets, counts.take(rows)).T
    log_joint = likelihood + np.log(components.weight)
    return _Block(rows, alpha, np.arange(size), np.full(size, np.nan), log_joint)


def _with_discount(counts: Counts, components: Components, row: int) -> _Block:
    """The discount is integrated out along its log odds, on a grid that suits this group."""
    group = counts.matrix[[row]]

    def log_joint(
        own: Components, log_odds: Array, step: float
    ) -> tuple[Array, Array, Array, Array]:
        alpha, member, node = own.at(expit(log_odds))
        likelihood = log_rising(alpha[:, group.indices], group.data).sum(axis=1)
        likelihood -= log_rising(alpha.sum(axis=1), counts.totals[row])
        by_node = np.log(step) + log_expit(log_odds) + log_expit(-log_odds)
        logs = (
            likelihood + np.log(own.weight[member]) + np.where(own.learns[member], by_node[node], 0)
        )
        return alpha, member, np.where(own.learns[member], expit(log_odds)[node], np.nan), logs

    learns = components.learns
    learning = replace(
        components,
        weight=components.weight[learns],
        fixed=components.fixed[learns],
        history=components.history[learns],
    )

    def log_density(log_odds: Array) -> Array:
        *_, logs = log_joint(learning, log_odds, 1.0)
        return np.asarray(np.logaddexp.reduce(logs.reshape(len(learning), -1), axis=0))

    nodes = resolve(log_density, np.zeros(1))
    alpha, member, discount, logs = log_joint(components, nodes.at, nodes.step)
    return _Block(np.array([row]), alpha, member, discount, logs[None])
