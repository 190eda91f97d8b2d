"""`tune`: the α with the best score, and what add-one costs against it."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bayes_smooth import priors
from bayes_smooth.analysis.tune.result import CRITERIA, Tuning
from bayes_smooth.data.containers import CountsLike, as_counts, labelled_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.folds import aligned_to, group_folds, observation_folds
from bayes_smooth.data.vectors import VectorLike
from bayes_smooth.exact.curves import Curve, Evidence, LogScore
from bayes_smooth.exact.empirical_base import learned_relative
from bayes_smooth.exact.optimum import Optimum, maximise
from bayes_smooth.exact.vector import maximum_likelihood
from bayes_smooth.families import with_zeros_of
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError, require_choice, require_whole

__all__ = ["Tuning", "tune"]

log = logging.getLogger(__name__)

_MAX_FOLDS = 1000


@dataclass(frozen=True, eq=False)
class _Scored:
    """A score along α, with the base that it is for. `optimum` is there if it is already known."""

    curve: Curve
    add_one: float
    relative: Array | None
    optimum: Optimum | None = None


def tune(
    counts: CountsLike,
    by: str | None = None,
    *,
    base: VectorLike | str | None = None,
    heldout: CountsLike | None = None,
    folds: int = 5,
    unit: str = "observation",
    seed: int = 0,
) -> Tuning:
    """Choose the pseudocount.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes.
    by
        "evidence" (the default), "loo", "kfold", or "heldout" (the default with `heldout`).
    base
        None for a symmetric α, expected rates to fit their strength, or "learned" for a vector.
    heldout
        Test counts, matched to `counts` by label.
    folds, seed
        The number of folds for "kfold", and the seed that deals them.
    unit
        What "kfold" holds out. Held-out groups are predicted from the other groups' summed
        counts, or with a learned base from that base.

    Returns
    -------
    Tuning

    Examples
    --------
    >>> tuned = bs.tune([18, 11, 7, 5, 3, 2, 1, 1, 0, 0, 0, 0])
    >>> round(tuned.alpha, 2), tuned.verdict
    (0.44, 'interior')
    """
    counts = as_counts(counts)
    by = by or ("evidence" if heldout is None else "heldout")
    learned = isinstance(base, str)
    if learned:
        require_choice(base, "base", ["learned"])
    else:
        counts = with_zeros_of(counts, priors.hierarchical(base=base))
    _require_compatible(counts, by, unit, learned=learned, has_heldout=heldout is not None)
    relative = None if learned else priors.hierarchical(base=base).relative_alpha(counts)
    log.info("Scoring α by %s", CRITERIA[by])

    observations, detail = counts.total, ""
    if by == "evidence":
        scored = _by_evidence(counts, relative, learned)
    elif by == "loo":
        scored = _by_leaving_out(counts, relative, learned)
    elif heldout is not None:
        test = aligned_to(counts, labelled_counts(heldout))
        scored = _by_splits(counts, [(counts, test)], relative, learned, unit)
        observations = test.total
    else:
        folds = require_whole(folds, "folds", 2, _MAX_FOLDS)
        if unit == "group":
            folds = min(folds, counts.n_groups)
        scored = _by_splits(counts, _splits(counts, unit, folds, seed), relative, learned, unit)
        detail = f" over {unit}s in {folds} folds"
    return Tuning(
        by=by,
        counts=counts,
        optimum=scored.optimum or maximise(scored.curve),
        scores=scored.curve,
        relative=scored.relative,
        learned=learned,
        add_one_score=scored.add_one,
        observations=observations,
        folds=detail,
    )


def _require_compatible(
    counts: Counts, by: str, unit: str, *, learned: bool, has_heldout: bool
) -> None:
    require_choice(by, "by", CRITERIA)
    require_choice(unit, "unit", ["observation", "group"])
    if (by == "heldout") != has_heldout:
        raise InputError('by="heldout" and the held-out counts go together', options=["heldout"])
    if unit == "group" and by != "kfold":
        raise InputError('whole groups are held out only with by="kfold"')
    if learned or unit == "group":
        counts.require_all_possible("learning across groups")
    if (learned or unit == "group") and np.count_nonzero(counts.totals) < 2:
        need = "learning a base" if learned else "holding out groups"
        raise InputError(f"{need} needs two or more groups with observations")


def _at_one(curve: Curve) -> float:
    return float(curve(1.0)[0])


def _by_evidence(counts: Counts, relative: Array | None, learned: bool) -> _Scored:
    optimum = None
    if learned:
        fitted = maximum_likelihood(counts)
        relative = fitted.base * counts.d
        optimum = Optimum(fitted.kind, fitted.strength / counts.d, fitted.score)
    return _Scored(Evidence.of(counts, relative), _at_one(Evidence.of(counts)), relative, optimum)


def _by_leaving_out(counts: Counts, relative: Array | None, learned: bool) -> _Scored:
    without_one = None
    if learned:
        relative, without_one = learned_relative(counts)
    curve = LogScore.leave_one_out(counts, relative, without_one)
    return _Scored(curve, _at_one(LogScore.leave_one_out(counts)), relative)


def _splits(counts: Counts, unit: str, folds: int, seed: int) -> Iterator[tuple[Counts, Counts]]:
    if unit == "observation":
        yield from observation_folds(counts, folds, seed)
    else:
        for training_rows, test_rows in group_folds(counts, folds, seed):
            yield counts.take(training_rows), counts.take(test_rows)


def _by_splits(
    counts: Counts,
    splits: Iterable[tuple[Counts, Counts]],
    relative: Array | None,
    learned: bool,
    unit: str,
) -> _Scored:
    curves: list[Curve] = []
    add_one = 0.0
    for training, test in splits:
        if learned:
            relative, _ = learned_relative(training)
        if unit == "group" and learned:  # a new group has only the base to go on
            curves.append(Evidence.of(test, relative))
            add_one += _at_one(Evidence.of(test))
            continue
        if unit == "group":
            training, test = training.merged(), test.merged()
        curves.append(LogScore.held_out(training, test, relative))
        add_one += _at_one(LogScore.held_out(training, test))
    if learned:
        relative, _ = learned_relative(counts)
    return _Scored(type(curves[0]).join(curves), add_one, relative)
