"""A posterior in a few sentences."""

from typing import TYPE_CHECKING

import pandas as pd

from bayes_smooth.support.words import listed, number, percent

if TYPE_CHECKING:
    from bayes_smooth.analysis.fit.posterior import Posterior

_DESCRIBED_GROUPS = 3


def describe(posterior: "Posterior") -> str:
    solution, counts = posterior.solution, posterior.counts
    how = "" if solution.is_exact else f", by {posterior.method}"
    opening = f"Prior {posterior.prior.name}{how}, on {counts}"
    if n_sharing := len(posterior.prior.sharing_rows(counts)):
        which = "all" if n_sharing == counts.n_groups else "each of"
        opening += f", gives the same informative prior to {which} {n_sharing:,} groups"
    if not solution.has_strength:
        sentences = [_effect_on_counts(posterior)]
    elif solution.before is not None and (
        posterior.prior.differs_by_group or not solution.is_fixed
    ):
        sentences = _of_separate_groups(posterior)
    else:
        sentences = _of_strength(posterior)
    return " ".join(filter(None, [f"{opening}.", *sentences, posterior.prior.remark]))


def _of_strength(posterior: "Posterior") -> list[str]:
    where = "" if posterior.counts.groups is None else " in a group of median size"
    strength = posterior.solution.strength_in(posterior.counts.median_row)
    sentences = [
        f"It is worth {_observations(strength)}, {percent(posterior.typical_weight)} of "
        f"the weight{where}."
    ]
    lower, upper = posterior.strength_interval()
    if alpha := posterior.alpha_posterior:
        low, high = map(number, alpha.interval())
        sentences.append(f"α is {number(alpha.median)} (95% interval {low} to {high}).")
    elif lower < upper:
        sentences.append(
            f"The 95% interval of that strength is {number(lower)} to {number(upper)}."
        )
    if posterior.solution.pools:
        sentences.append(f"The overdispersion ρ is {number(posterior.overdispersion)}.")
    if posterior.hyperprior_decides:
        sentences.append("The data barely inform this, so the hyperprior is deciding.")
    if posterior.diagnostics and posterior.diagnostics.faults:
        sentences.append(f"NUTS was set aside: {'; '.join(posterior.diagnostics.faults)}.")
    return sentences


def _observations(size: float) -> str:
    return f"{number(size)} observation{'' if number(size) == '1' else 's'}"


def _of_separate_groups(posterior: "Posterior") -> list[str]:
    counts, weights = posterior.counts, posterior.solution.prior_weight(posterior.counts)
    rows = sorted((-weights).argsort(kind="stable")[:_DESCRIBED_GROUPS].tolist())
    sentences = []
    for row, (_, sizes) in zip(rows, posterior.size_frame(rows).iterrows(), strict=True):
        subject = "It" if counts.groups is None else f"In “{counts.groups[row]}” it"
        by_elir = sizes.get("elir")
        components = posterior.component_frame([row])
        is_telling = pd.notna(by_elir) and len(components) > 1
        methods = f" (by moments; {number(by_elir)} by ELIR)" if is_telling else ""
        sentences.append(
            f"{subject} is worth {_observations(sizes['moments'])}{methods}; given the counts, "
            f"it holds {percent(weights[row])} of the weight{_learned(components)}."
        )
    if counts.n_groups > len(rows):
        sentences.append(f"In the other {counts.n_groups - len(rows):,} groups it holds no more.")
    return sentences


def _learned(components: pd.DataFrame) -> str:
    """What one group's counts did to its components and its discount."""
    changes = []
    if len(components) > 1:
        gains = components["weight"] - components["prior_weight"]
        is_vague = components["component"] == "vague"
        shown = components.loc[is_vague.idxmax() if is_vague.any() else gains.idxmax()]
        before, after = percent(shown["prior_weight"]), percent(shown["weight"])
        changes.append(f"“{shown['component']}” goes from {before} to {after}")
    if "discount" in components:
        changes.append(f"the history counts for {percent(components['discount'].dropna().iloc[0])}")
    return f" ({listed(changes)})" if changes else ""


def _effect_on_counts(posterior: "Posterior") -> str:
    added = posterior.pseudocounts().head(3).itertuples()
    each = listed(f"{number(row.pseudocount, 2)} to a count of {row.count:,}" for row in added)
    moved = percent(posterior.typical_weight)
    text = f"In effect it adds {each}, and moves {moved} of the probability."
    if posterior.counts.matrix.nnz < posterior.d:
        lower, upper = posterior.unseen_interval().to_numpy().ravel()
        text += (
            f" The unseen mass is {number(posterior.unseen_mass.item())} (95% interval "
            f"{number(lower)} to {number(upper)})."
        )
    return text
