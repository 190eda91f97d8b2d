"""`verify`: sample the model with PyMC, and hold the draws against the exact answer."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from functools import cache, partial
from typing import Any

from bayes_smooth.analysis.effect import effects_of_fits
from bayes_smooth.analysis.fit import Posterior, fit
from bayes_smooth.analysis.fit.posterior import require_proper
from bayes_smooth.analysis.verify.audit import Audit, ClaimedLike, audit
from bayes_smooth.analysis.verify.calibration import Calibration, calibrate
from bayes_smooth.analysis.verify.claims import Stated, cells_needed
from bayes_smooth.analysis.verify.comparisons import Run
from bayes_smooth.analysis.verify.effects import StatedEffect, stated_effects
from bayes_smooth.analysis.verify.result import Verification
from bayes_smooth.analysis.verify.shown import LEVEL
from bayes_smooth.analysis.verify.trace import TraceLike, draws_of_trace
from bayes_smooth.analysis.verify.verdict import Outcome, judge, judge_until_decisive, unconfirmed
from bayes_smooth.data.containers import CountsLike
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.partition import Partition
from bayes_smooth.families import PriorLike, model_of
from bayes_smooth.mcmc.diagnostics import Attempt, attempts
from bayes_smooth.mcmc.draws import Draws
from bayes_smooth.priors import Prior
from bayes_smooth.quantities.grammar import ClaimsLike, EffectsLike, as_inequalities, as_quantities
from bayes_smooth.support.errors import InputError, require_whole

__all__ = ["Verification", "begin_verification", "verify"]

log = logging.getLogger(__name__)

MAX_DRAWS = 100_000
_KEPT_DRAWS = 1000
_SIMULATIONS = 200
_TRACE_SCALE = 10  # a trace costs no sampling, so more of it is compared


def verify(
    counts: CountsLike,
    prior: PriorLike = "laplace",
    claimed: ClaimedLike | None = None,
    seed: int = 0,
    *,
    draws: int | None = None,
    sbc: int | bool = False,
    claims: ClaimsLike = None,
    effects: EffectsLike | None = None,
    trace: TraceLike | None = None,
) -> Verification:
    """Confirm the exact posterior with NUTS on prior times likelihood.

    Parameters
    ----------
    counts, prior
        As in `fit`.
    claimed
        Someone's smoothed probabilities, to audit as well. They may be rounded, and may cover
        only some categories if they have labels.
    seed
        The same seed gives the same draws.
    draws
        Draws in each of four chains. By default 1,000, and more if that is not decisive.
    sbc
        Also run simulation-based calibration: True, or a number of simulations.
    claims
        As in `sensitivity`; the probability of each is confirmed too.
    effects
        As in `effect`; the mean, sd, median and 95% interval of each are confirmed too.
    trace
        Draws from your own sampler, to hold against the exact answer in place of ours: an ArviZ
        tree, or its NetCDF file, whose posterior has `theta`.

    Returns
    -------
    Verification

    Examples
    --------
    >>> bs.verify([9, 2, 0], "jeffreys").verdict
    'agrees'
    >>> bs.verify([9, 2, 0], "laplace", claimed=[0.833, 0.25, 0.0833]).audit.cause
    'denominator'
    >>> under_add_one = bs.fit([9, 2, 0], "laplace").to_datatree()
    >>> bs.verify([9, 2, 0], "jeffreys", trace=under_add_one).verdict
    'disagrees'
    """
    posterior = fit(counts, prior, seed=seed)
    require_proper(posterior, "sampled")
    stated = [
        Stated(claim, claim.probability(posterior.solution, seed))
        for claim in as_inequalities(claims, posterior.counts)
    ]
    shown = []
    if effects:
        quantities = as_quantities(effects, posterior.counts)
        result = effects_of_fits({posterior.prior.name: posterior}, quantities, LEVEL, seed)
        shown = stated_effects(result, quantities, posterior.prior.name, posterior.solution)
    finish = begin_verification(
        posterior, stated, shown, claimed=claimed, draws=draws, sbc=sbc, trace=trace
    )
    return finish()


def begin_verification(
    posterior: Posterior,
    claims: Sequence[Stated] = (),
    effects: Sequence[StatedEffect] = (),
    *,
    claimed: ClaimedLike | None = None,
    draws: int | None = None,
    sbc: int | bool = False,
    trace: TraceLike | None = None,
    executor: Executor | None = None,
) -> Callable[[], Verification]:
    """Returns the function that finishes it. An executor starts on the first run meanwhile."""
    if trace is not None and (draws is not None or sbc):
        raise InputError("a trace takes the place of sampling, so draws and sbc do not apply")
    draws = None if draws is None else require_whole(draws, "draws", 10, MAX_DRAWS)
    audited = None if claimed is None else audit(posterior.solution, claimed)
    calibration = calibrate(posterior, _SIMULATIONS if sbc is True else sbc) if sbc else None
    quantities = [stated.claim.quantity for stated in claims]
    needed = cells_needed(quantities + [effect.quantity for effect in effects])
    partition = Partition.of(posterior.counts, needed, 1 if trace is None else _TRACE_SCALE)
    run_of = partial(Run, posterior, partition, claims=claims, effects=effects)
    outcome_of: Callable[[], Outcome] = partial(_judge_trace, run_of, trace, partition)
    if trace is None:
        samples = _samples(posterior, partition, attempts(draws, posterior.seed), executor)
        outcome_of = partial(judge_until_decisive, map(run_of, samples))
    return lambda: _verification(posterior, outcome_of(), audited, calibration)


def _judge_trace(run_of: Callable[[Draws], Run], trace: Any, partition: Partition) -> Outcome:
    return judge(run_of(draws_of_trace(trace, partition)))


def _sample(counts: Counts, prior: Prior, partition: Partition, attempt: Attempt) -> Draws:
    return model_of(counts, prior).sample(partition, attempt)


def _samples(
    posterior: Posterior, partition: Partition, runs: list[Attempt], executor: Executor | None
) -> Iterator[Draws]:
    """Return the draws of each attempt, lazily. An executor starts on the first attempt at once.

    If the executor breaks, this process makes the remaining attempts, with the same seeds.
    """
    counts, prior = posterior.counts, posterior.prior
    get_model = cache(partial(model_of, counts, prior))  # one, as attempts share its caches

    def submit_attempt(attempt: Attempt) -> Future[Draws] | None:
        if executor is None:
            return None
        try:
            return executor.submit(_sample, counts, prior, partition, attempt)
        except BrokenExecutor:
            return None

    first_future = submit_attempt(runs[0])

    def generate_draws() -> Iterator[Draws]:
        log.info("Sampling %s with PyMC", prior.name)
        for index, attempt in enumerate(runs):
            future = first_future if index == 0 else submit_attempt(attempt)
            if future is None or isinstance(future.exception(), BrokenExecutor):
                yield get_model().sample(partition, attempt)
            else:
                yield future.result()

    return generate_draws()


def _verification(
    posterior: Posterior, outcome: Outcome, audited: Audit | None, calibration: Calibration | None
) -> Verification:
    run = outcome.run
    return Verification(
        posterior=posterior,
        sampler_verdict=outcome.verdict,
        reason=outcome.reason,
        unconfirmed=unconfirmed(run),
        table=run.table.drop(columns="group") if posterior.counts.groups is None else run.table,
        diagnostics=run.diagnostics,
        form=run.draws.form,
        sampled=run.draws.description,
        detectable_error=run.detectable_error,
        traces={name: each[:, :_KEPT_DRAWS].copy() for name, each in run.traces.items()},
        audit=audited,
        calibration=calibration,
    )
