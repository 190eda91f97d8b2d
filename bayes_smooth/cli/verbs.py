"""The verbs. Each imports what it needs when it runs, so that `--help` answers at once."""

from functools import partial
from typing import Annotated, Any

import typer

import bayes_smooth as bs
from bayes_smooth.cli.command import study_command
from bayes_smooth.cli.ngram import ngram
from bayes_smooth.cli.running import SHOWN_ROWS, each_prior, emit, note_selection, working
from bayes_smooth.cli.status import exit_on_verdicts
from bayes_smooth.cli.study.options import Study
from bayes_smooth.support.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"bayes-smooth {bs.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """A Bayesian workbench for additive smoothing.

    Exit status: 0 done, 1 verification disagrees, 2 bad input or a failure to read or write,
    3 verification inconclusive, 70 a fault in bayes-smooth, 130 interrupted,
    141 the output was closed by its reader.
    """


@study_command(
    app,
    "output priors primary reason "
    "base strength claims effects first second scale fdr prob level sample save "
    "title note seed draws sbc by heldout folds unit worst_strength truth",
)
def report(study: Study) -> None:
    """Write a report that compares, checks and verifies priors, or render a saved .nc file."""
    from bayes_smooth.cli.report import write_report

    write_report(study)


@study_command(app, "priors base strength level summary seen smoother seed save format")
def fit(study: Study) -> None:
    """Smoothed probabilities, with their posterior sd and intervals."""
    with working(study) as inputs:
        counts = inputs.counts
        if study.smoother:
            results = {"": bs.smooth(counts, study.smoother)}
        else:
            if study.format != "table" and not (study.summary or study.seen):
                counts.require_listable(counts.n_groups * counts.d)
            results = each_prior(inputs, lambda prior: bs.fit(counts, prior, seed=study.seed))

    def screen(posterior: Any) -> dict[str, Any]:
        cells = {} if study.summary else {"": posterior.preview(SHOWN_ROWS, study.level)}
        if posterior.solution.before is not None and not posterior.solution.is_fixed:
            rows = range(min(counts.n_groups, SHOWN_ROWS))
            cells["Its components, before and after the counts:"] = posterior.component_frame(rows)
        if not posterior.solution.has_strength:
            cells["What it in effect adds to each count:"] = posterior.pseudocounts().head(10)
        return cells | {
            "In all:" if counts.groups is None else "By group:": posterior.group_frame(
                range(min(counts.n_groups, SHOWN_ROWS))
            )
        }

    if study.smoother:
        emit(study, results, lambda result: result.to_frame(seen=study.seen))
    elif study.summary:
        emit(study, results, lambda posterior: posterior.group_frame(), screen)
    else:
        emit(
            study,
            results,
            lambda posterior: posterior.to_frame(study.level, seen=study.seen),
            screen,
        )
    note_selection(study, counts.n_groups * (1 if study.summary else counts.d))


@study_command(app, "priors base strength claimed claims effects trace draws sbc seed save format")
def verify(study: Study) -> None:
    """Confirm the exact answer with PyMC; check someone's probabilities, or your own draws."""
    with working(study) as inputs:
        claimed = inputs.values("claimed", study.claimed)
        results = each_prior(
            inputs,
            lambda prior: bs.verify(
                inputs.counts,
                prior,
                claimed,
                study.seed,
                draws=study.draws,
                sbc=study.sbc,
                claims=study.claims,
                effects=study.effects,
                trace=study.trace,
            ),
        )
    emit(study, results, lambda result: (result.audit or result).to_frame())
    exit_on_verdicts([result.verdict for result in results.values()])


@study_command(app, "priors base strength unit seed save format")
def compare(study: Study) -> None:
    """Which prior predicts best: evidence, leave-one-out and stacking weights."""
    from bayes_smooth.analysis.compare import usual_priors

    with working(study) as inputs:
        listed = inputs.priors
        if len(listed) < 2:
            usual = usual_priors(inputs.counts)
            listed = [
                prior for prior in usual if prior.name not in [own.name for own in listed]
            ] + listed
        result = bs.compare(inputs.counts, listed, unit=study.unit, seed=study.seed)
    emit(study, {"": result})


@study_command(app, "by base heldout folds unit seed save format")
def tune(study: Study) -> None:
    """The best α, and what add-one costs against it."""
    with working(study) as inputs:
        settings: dict[str, Any] = {"folds": study.folds, "unit": study.unit, "seed": study.seed}
        result = bs.tune(
            inputs.counts, study.by, base=inputs.base, heldout=inputs.heldout, **settings
        )

    def screen(_: Any) -> dict[str, Any]:
        return {
            "": result.preview(SHOWN_ROWS),
            "Largest pseudocounts:": result.vector_frame().head(20),
        }

    emit(study, {"": result}, screen=screen)


@study_command(app, "claims paths prob priors base strength worst_strength seed save format")
def sensitivity(study: Study) -> None:
    """Whether estimates and claims depend on the prior, and the α at which a claim tips."""
    with working(study) as inputs:
        result = bs.sensitivity(
            inputs.counts,
            study.claims,
            study.prob,
            priors=inputs.priors or None,
            base=None if isinstance(inputs.base, str) else inputs.base,
            worst_strength=study.worst_strength,
            seed=study.seed,
        )

    def screen(_: Any) -> dict[str, Any]:
        return {
            "Claims:": result.claim_frame(),
            "Estimates that move most:": result.preview(10),
            "Distance between posteriors:": result.distances,
            f"Worst case at strength {result.worst_strength:g}:": result.worst_case(
                everything=False
            ).head(10),
            "Power-scaling:": result.power_scaling,
            "Moving the hyperprior:": result.hyperprior,
        }

    if study.paths:
        table = result.path_frame(study.paths)
        emit(
            study,
            {"": result},
            lambda _: table,
            lambda _: {"": table[:: len(table) // SHOWN_ROWS + 1]},
        )
    else:
        table = result.claim_frame() if result.claims else result.to_frame()
        emit(study, {"": result}, lambda _: table, screen)


@study_command(app, "effects priors base strength level seed save format")
def effect(study: Study) -> None:
    """A difference, ratio, entropy or divergence under each prior, beside its plug-in value."""
    with working(study) as inputs:
        if not study.effects:
            raise InputError('name a quantity, as in --effect "a[g] - a[h]" or --effect entropy')
        priors = inputs.priors or None
        result = bs.effect(inputs.counts, study.effects, priors, study.level, seed=study.seed)
    emit(study, {"": result})
    note_selection(study, len(result.table))


@study_command(app, "first second scale fdr alphas priors base strength level seed save format")
def contrast(study: Study) -> None:
    """Two groups or conditions in every category, and the calls that the pseudocount decides."""
    from bayes_smooth.analysis.contrast import only_two_groups

    with working(study) as inputs:
        first, second = inputs.sides or only_two_groups(inputs.counts)
        settings: dict[str, Any] = {"level": study.level, "fdr": study.fdr, "seed": study.seed}
        compare = partial(
            bs.contrast, inputs.counts, first, second, study.scale, alphas=inputs.alphas, **settings
        )
        results = each_prior(inputs, compare) if inputs.priors else {"": compare()}
    emit(study, results)
    note_selection(study, inputs.counts.d)


@study_command(app, "null priors base strength seed save format")
def bayes_factor(study: Study) -> None:
    """The evidence against uniformity, given rates or equal groups, and the α that turns it."""
    with working(study) as inputs:
        result = bs.bayes_factor(
            inputs.counts,
            inputs.rates("null", study.null),
            inputs.priors or None,
            base=None if isinstance(inputs.base, str) else inputs.base,
            seed=study.seed,
        )
    emit(study, {"": result})


@study_command(app, "claims prob priors base strength save format")
def operating_characteristics(study: Study) -> None:
    """How often a claim about one or two arms would pass, at each true rate."""
    with working(study) as inputs:
        if not study.claims or len(study.claims) > 1:
            raise InputError("give one claim", options=["claim"])
        work_out = partial(
            bs.operating_characteristics, inputs.counts, study.claims[0], prob=study.prob
        )
        results = each_prior(inputs, work_out) if inputs.priors else {"": work_out()}
    emit(study, results, screen=lambda result: {"Where it is just false:": result.boundary[::10]})


@study_command(app, "priors base strength truth seed save format")
def check(study: Study) -> None:
    """Whether add-α fits the counts, and whether another smoother does better."""
    from bayes_smooth.analysis.check.rivals import LEARNED_ALPHA

    with working(study) as inputs:
        truth = inputs.rates("truth", study.truth)
        results = each_prior(
            inputs, lambda prior: bs.check(inputs.counts, prior, truth=truth, seed=study.seed)
        )

    def screen(result: Any) -> dict[str, Any]:
        tables = {"Predictive checks:": result.table, "Held-out scores:": result.rivals}
        if result.best_rival:
            is_smoother = result.best_rival != LEARNED_ALPHA
            option = f"--smoother {result.best_rival}" if is_smoother else "--prior hierarchical"
            tables[f"The rival's estimates; fit {option} gives them all:"] = result.rival_estimates
        if result.risk:
            tables[result.risk.summary] = result.risk.at(result.risk.n)
        return tables | (
            {result.coverage.summary: result.coverage.to_frame()} if result.coverage else {}
        )

    emit(study, results, screen=screen)


app.command()(ngram)
