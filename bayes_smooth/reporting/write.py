"""`report` and `figure`: one document, written as HTML, Markdown or JSON."""

import json
import logging
import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack
from urllib.parse import quote

import jinja2
import numpy as np
from matplotlib.figure import Figure

from bayes_smooth.analysis.analyse import Analysis, AnalysisOptions, analyse
from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.result import Result, plain
from bayes_smooth.data.cells import leading_columns
from bayes_smooth.data.containers import CountsLike
from bayes_smooth.families import PriorsLike
from bayes_smooth.reporting import arviz_figures, selection
from bayes_smooth.reporting.answers import answers
from bayes_smooth.reporting.document import Block, Picture, Section, Slider, Table
from bayes_smooth.reporting.drawings.sensitivity import path_label
from bayes_smooth.reporting.lookup import listing
from bayes_smooth.reporting.sections import sections
from bayes_smooth.reporting.style import for_phone, house_style, shortened, to_svg
from bayes_smooth.support.errors import InputError, require_choice
from bayes_smooth.support.files import PathLike, guarding_inputs, protect, require_writable, writing
from bayes_smooth.support.words import cell, counted, level_percent, listed, number, printable

log = logging.getLogger(__name__)

SUFFIXES = (".html", ".htm", ".md", ".json")
_SLIDER_STEPS = 8  # to a decade


def report(
    counts: CountsLike | Analysis | Posterior,
    path: PathLike = "report.html",
    priors: PriorsLike = (),
    **options: Unpack[AnalysisOptions],
) -> Analysis:
    """Write a report that compares, checks and verifies priors.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes, or the result of `analyse`, `report` or `fit`, which needs
        no sampling.
    path
        The format is the one that the name ends in: .html, .md or .json.
    priors
        Priors to add to the usual ones.
    options
        Those of `analyse`.

    Returns
    -------
    Analysis

    Examples
    --------
    >>> analysis = bs.report({"a": 9, "b": 2}, "report.json", claims="a > b", sample=False)
    >>> analysis.sensitivity.verdict
    'robust'
    """
    with guarding_inputs():
        if source := getattr(getattr(counts, "counts", counts), "source", None):
            protect(source)
        target = require_report_writable(path)
    if isinstance(counts, Analysis):
        if options or priors:
            raise InputError("an analysis is rendered as it is, and takes no priors or options")
        analysis = counts
    elif isinstance(counts, Posterior):
        options = {"sample": False, "seed": counts.seed, **options}
        analysis = analyse(counts.counts, priors or [counts.prior], **options)
    elif isinstance(counts, Result):
        raise InputError(
            "a report is made from counts, or from the result of analyse, report or fit"
        )
    else:
        analysis = analyse(counts, priors, **options)
    Writer(target).write(analysis)
    return analysis


class Writer:
    """Writes one report. Most figures can be drawn ahead, while the sampler is still at work."""

    def __init__(self, target: Path) -> None:
        self.target, self.suffix = target, target.suffix.lower()
        self.drawn: dict[str, str] = {}
        self.narrow: dict[str, str] = {}

    def draw_ahead(self, unverified: Analysis) -> None:
        densities = Picture(arviz_figures.densities, "")
        self._draw(unverified, [*_pictures(sections(unverified)).values(), densities])

    def _draw(self, analysis: Analysis, pictures: Iterable[Picture]) -> None:
        for picture in pictures if self.suffix != ".json" else ():
            name = picture.name
            if name in self.drawn:
                continue
            self.drawn[name] = to_svg(_draw(picture, analysis), name)
            if picture.fits_phones and self.suffix == ".html":
                with for_phone():
                    self.narrow[name] = to_svg(_draw(picture, analysis), f"narrow-{name}")

    def write(self, analysis: Analysis) -> None:
        log.info("Writing the report")
        parts = sections(analysis)
        self._draw(analysis, _pictures(parts).values())
        if self.suffix == ".json":
            text = _json(analysis, parts)
        elif self.suffix == ".md":
            text = _markdown(analysis, parts, self.drawn, self.target)
        else:
            text = _html(analysis, parts, self.drawn, self.narrow)
        _write(self.target, text)


def figure(analysis: Analysis, name: str) -> Figure:
    """One of the report's figures, to use elsewhere.

    Parameters
    ----------
    analysis
        The result of `analyse` or `report`.
    name
        Such as "estimates"; a wrong name lists them all.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> bs.figure(bs.analyse([9, 2, 4], sample=False), "estimates").savefig("estimates.pdf")
    """
    if not isinstance(analysis, Analysis):
        raise InputError("figure takes the result of analyse, report or load")
    pictures = _pictures(sections(analysis))
    require_choice(name, "the figure", pictures)
    return _draw(pictures[name], analysis)


def require_report_writable(path: PathLike) -> Path:
    target = require_writable(path, *SUFFIXES)
    folder = _figure_folder(target)
    if target.suffix.lower() == ".md" and folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write the figures to {folder}: it is a file")
    return target


def _figure_folder(target: Path) -> Path:
    return target.with_name(f"{target.stem}_figures")


def _write(path: Path, text: str) -> None:
    with writing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")


def _pictures(parts: list[Section]) -> dict[str, Picture]:
    return {
        block.name: block
        for section in parts
        for block in section.blocks
        if isinstance(block, Picture)
    }


def _draw(picture: Picture, analysis: Analysis) -> Figure:
    with house_style():
        return picture.draw(analysis)


def _render(template: str, analysis: Analysis, parts: list[Section], **context: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bayes_smooth.reporting"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"plain": lambda text: printable(text, 10**5), "md": _escape_markdown}
    return environment.get_template(template).render(
        analysis=analysis,
        subject=_subject(analysis),
        answers=answers(analysis),
        sections=parts,
        **context,
    )


def _subject(analysis: Analysis) -> str:
    """What was counted, in a sentence."""
    counts, file = analysis.counts, analysis.source.rpartition(" (SHA")[0] or analysis.source
    # An empty cell would come fourth.
    shown = leading_columns(counts, counts.median_row, 4)[:3]
    examples = listed(f"“{label}”" for label in shortened(counts.labels(shown)))
    categories = counted(counts.d, "category", "categories")
    categories += f" ({examples})" if counts.d <= 3 else f" (such as {examples})"
    groups = "" if counts.groups is None else f" and {counted(counts.n_groups, 'group')}"
    source = f", from {file}" if file else ""
    return f"{counted(counts.total, 'observation')} in {categories}{groups}{source}."


def _html(
    analysis: Analysis, parts: list[Section], drawn: dict[str, str], narrow: dict[str, str]
) -> str:
    low, high = np.log10(analysis.sensitivity.alphas[[0, -1]]).round().astype(int)
    alphas = 10 ** (np.arange(low * _SLIDER_STEPS, high * _SLIDER_STEPS + 1) / _SLIDER_STEPS)
    values = np.stack(
        selection.featured_paths(analysis.sensitivity, alphas, analysis.level), axis=-1
    )
    # Bars are on a log scale if the estimates differ widely.
    floor, top = values[..., 0].min(), values.max()
    logarithmic = top > 100 * floor and analysis.counts.d > 10
    place = (
        np.log(np.maximum(values, floor) / floor) / np.log(top / floor)
        if logarithmic
        else values / top
    )
    slider = {
        "alphas": [number(alpha) for alpha in alphas],
        "start": int(-low * _SLIDER_STEPS),
        "texts": [[list(map(cell, triple)) for triple in step] for step in values.tolist()],
        "places": (100 * place).round(1).tolist(),
    }
    names = selection.featured_names(analysis.sensitivity)
    return _render(
        "report.html",
        analysis,
        parts,
        figures=drawn,
        narrow=narrow,
        slider=slider,
        listing=listing(analysis.fits[analysis.chosen], analysis.level),
        level=level_percent(analysis.level),
        names=names,
        varied=path_label(analysis.sensitivity),
        logarithmic=logarithmic,
    )


def _escape_markdown(text: object) -> str:
    escaped = re.sub(r"([\\`*_\[\]|#$~!]|^[-+]|(?<=\w):(?=//))", r"\\\1", printable(text, 10**5))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown(analysis: Analysis, parts: list[Section], drawn: dict[str, str], target: Path) -> str:
    folder = _figure_folder(target)
    text = _render("report.md", analysis, parts, folder=quote(folder.name))
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
    for name, svg in drawn.items():
        _write(folder / f"{name}.svg", svg)
    return text


def _json(analysis: Analysis, parts: list[Section]) -> str:
    def content(block: Block) -> dict[str, Any]:
        if isinstance(block, Table):
            return {"caption": block.caption, "rows": plain(block.frame)}
        return (
            {"name": block.name, "caption": block.caption}
            if isinstance(block, Picture)
            else asdict(block)
        )

    laid_out = [
        {
            "name": s.name,
            "title": s.title,
            "blocks": [
                {"kind": b.kind} | content(b) for b in s.blocks if not isinstance(b, Slider)
            ],
        }
        for s in parts
    ]
    data = {"answers": [asdict(answer) for answer in answers(analysis)], "sections": laid_out}
    return json.dumps(data | analysis.to_dict(), ensure_ascii=False, allow_nan=False, indent=1)
