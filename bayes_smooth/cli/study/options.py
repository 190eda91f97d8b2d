"""Every option of the verbs, described once for the command line and for study files.

This module imports nothing heavy, so that `--help` is quick.
"""

from dataclasses import dataclass
from typing import Any

from bayes_smooth.data.reading.options import ReadOptions, option

type Rates = str | list[float] | dict[str, float] | None


@dataclass(frozen=True, kw_only=True)
class Study(ReadOptions):
    """Data and everything to do with them. Each verb uses the options that concern it."""

    data: str | None = None
    counts: dict[str, Any] | list[Any] | None = None
    title: str | None = option(None, "The title of the report.")
    note: str | None = option(None, "A paragraph about the data, such as their source.")
    priors: list[str | float | list[float] | dict[str, Any]] | None = option(
        None,
        "A number α, or laplace, jeffreys, perks, plus-four, minimax, raw, hierarchical, "
        "nsb, heavy-tailed, pooled, complete-pooling, with any settings as in "
        "hierarchical:median=1,log_sd=2; pseudocounts, as in 15:85; robust:prior=15:85, "
        "historical:counts=FILE, mixture:components=FILE, by-group:priors=FILE or "
        "elicited:guess=0.2,under=0.4. May be repeated.",
        "--prior",
    )
    group_priors: dict[str, Any] | list[str] | None = option(
        None, "GROUP=PRIOR, where other groups get jeffreys; may be repeated.", "--group-prior"
    )
    primary: str | float | list[float] | dict[str, Any] | None = option(
        None, "The prior that was fixed beforehand: as in --prior, or the name of one."
    )
    reason: str | None = option(None, "Why the primary prior was chosen.")
    base: Rates = option(
        None,
        "Expected rates: a file of labels and rates, yes=5,no=3, or 9:3:3:1 where the categories "
        "have an order. For tune, also: learned.",
    )
    strength: float | None = option(None, "How many observations --base is worth; else learned.")
    seed: int = option(0, "The same seed gives the same result.")
    level: float = option(0.95, "The probability inside each interval.")
    summary: bool = option(False, "One row a group, not one a cell.")
    seen: bool = option(False, "Only cells with a count.")
    smoother: str | None = option(
        None,
        "A rival of add-α: good-turing, witten-bell, absolute-discounting, dirichlet-process, "
        "pitman-yor or pooled-pitman-yor.",
    )
    claimed: Rates = option(None, "A file of smoothed probabilities to audit.")
    trace: str | None = option(
        None, "A NetCDF file of your own sampler's draws of theta, to check in place of ours."
    )
    draws: int | None = option(None, "Draws in each of four chains; by default as many as needed.")
    sbc: bool = option(False, "Also run simulation-based calibration.")
    sample: bool = option(True, "Confirm the results with PyMC.")
    unit: str = option("observation", "What to leave out: observation or group.")
    by: str | None = option(None, "The score: evidence (default), loo, kfold or heldout.")
    heldout: str | None = option(None, "A file of test counts.")
    folds: int = option(5, "The number of folds for --by kfold.")
    claims: list[str] | None = option(
        None, 'Such as "a > b", "unseen < 0.05" or "a[g] - a[h] > 0.1"; may be repeated.', "--claim"
    )
    effects: list[str] | None = option(
        None,
        'Such as "a[g] - a[h]", "logit(a[g]) - logit(a[h])", "best(a)", "entropy" or "psi(g, h)"; '
        "may be repeated.",
        "--effect",
    )
    first: str | int | list[str | int] | None = option(
        None, "A group on the first side of a contrast; repeat it for replicates."
    )
    second: str | int | list[str | int] | None = option(None, "The same for the second side.")
    scale: str = option("log-ratio", "difference, log-ratio, log-odds-ratio or clr.")
    fdr: float = option(0.05, "The false discovery rate of a contrast.")
    alphas: str | list[float] = option("0.1:1", "The pseudocounts that a robust call survives.")
    null: str | list[float] | dict[str, float] = option(
        "uniform", "uniform, same (for all groups), or rates as in --base."
    )
    paths: list[str] | None = option(
        None, "Print the path of this category, or category[group]; may be repeated.", "--path"
    )
    prob: float = option(0.95, "The probability at which a claim holds.")
    worst_strength: float = option(2.0, "The strength of the priors in the worst case.")
    truth: Rates = option(None, "True probabilities for the squared error; else they are fitted.")
    format: str = option("table", "table, csv or json.")
    output: str | None = option(None, "The report to write: .html, .md or .json.", "--output", "-o")
    save: str | None = option(None, "Also save the results to this .nc file.")
