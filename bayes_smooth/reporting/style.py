"""What all figures share: one colour a prior, plain axes, and labels that stay text."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from bayes_smooth.support.words import number, printable

# Okabe and Ito's palette for colour-blind readers, then Paul Tol's muted one.
_COLOURS = (
    "D55E00 0072B2 009E73 CC79A7 E69F00 56B4E9 332288 882255 999933 117733 AA4499 44AA99 CC6677"
)
_MARKERS = "osD^vPX<>phd*"
_SCRIPT_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "Noto Sans Devanagari",
)
INK, GREY, BLUE = "#222222", "#777777", "#0072B2"
WIDTH, _PHONE_WIDTH = 7.6, 3.9
_LONGEST_LABEL, _LONGEST_ON_PHONE = 34, 18
_LONGEST_OPERAND = 24
_OPERATOR = re.compile(r"( [-+/<>]=? |[][()])")

_is_for_phone: ContextVar[bool] = ContextVar("is_for_phone", default=False)

type Styles = dict[str, dict[str, Any]]


def prior_styles(names: Iterable[str]) -> Styles:
    return {
        name: {"color": f"#{colour}", "marker": marker}
        for name, colour, marker in zip(names, cycle(_COLOURS.split()), cycle(_MARKERS))
    }


@cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *[name for name in _SCRIPT_FONTS if name in installed][:2], "sans-serif"]


@contextmanager
def house_style() -> Iterator[None]:
    settings: Any = {
        "font.family": _fonts(),
        "font.size": 9.5,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9.5,
        "legend.frameon": False,
        "svg.fonttype": "none",  # the reader's browser has the fonts for every script
        "svg.hashsalt": "bayes-smooth",
    }
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@contextmanager
def for_phone() -> Iterator[None]:
    """Figures are drawn narrow, with short labels, so that their text keeps its size."""
    token = _is_for_phone.set(True)
    try:
        yield
    finally:
        _is_for_phone.reset(token)


def is_for_phone() -> bool:
    return _is_for_phone.get()


class _NotebookFigure(Figure):
    """A notebook shows a bare Figure only once pyplot has been used."""

    def _repr_svg_(self) -> str:
        return to_svg(self, f"figure{id(self)}")


def new_figure(
    height: float, columns: int = 1, rows: int = 1, **sharing: Any
) -> tuple[Figure, Any]:
    size = (_PHONE_WIDTH, height + 0.4) if is_for_phone() else (WIDTH, height)
    figure = _NotebookFigure(figsize=size, layout="tight")
    axes = figure.subplots(rows, columns, **sharing)
    for ax in figure.axes if is_for_phone() else ():
        ax.locator_params(axis="x", nbins=4)
    return figure, axes


def side_by_side(height: float, n_panels: int, **sharing: Any) -> tuple[Figure, list[Any]]:
    """A row of panels, which on a phone is a column."""
    if is_for_phone():
        figure, _ = new_figure(height * n_panels - 0.4, 1, n_panels, **sharing)
    else:
        figure, _ = new_figure(height, n_panels, **sharing)
    return figure, figure.axes


def short(label: object) -> str:
    return printable(label, _LONGEST_LABEL)


def _shared_start(first: str, second: str) -> int:
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def shortened(labels: Iterable[object], most: int = _LONGEST_LABEL) -> list[str]:
    """Labels cut to a length, but each keeping the stretch that tells it from the others."""
    texts = [printable(label, 10**4) for label in labels]
    cut = []
    for text in texts:
        shared = max((_shared_start(text, other) for other in texts if other != text), default=0)
        if len(text) > most and shared >= most - 2:
            start = min(shared - most // 4, len(text) - 2 * most // 3 + 1)
            text = f"{text[: most // 3]}…{text[start:]}"
        cut.append(printable(text, most))
    return [
        text if cut.count(text) == texts.count(whole) else f"{text} ({i})"
        for i, (text, whole) in enumerate(zip(cut, texts, strict=True), 1)
    ]


def short_formulas(texts: Iterable[str]) -> list[str]:
    """Claims or effects with each long label in them shortened, so that none is lost."""
    pieces = [_OPERATOR.split(printable(text, 10**4)) for text in texts]
    labels = list(dict.fromkeys(piece for each in pieces for piece in each[::2]))
    cut = dict(zip(labels, shortened(labels, _LONGEST_OPERAND), strict=True))
    return ["".join(cut.get(piece, piece) for piece in each) for each in pieces]


def signed_log_axis(ax: Any, which: str, linear_within: float, **scale: float) -> None:
    """For values of either sign, or zero, that span several powers of ten."""
    getattr(ax, f"set_{which}scale")("symlog", linthresh=linear_within, **scale)
    axis = getattr(ax, f"{which}axis")
    axis.get_major_locator().set_params(numticks=4)
    axis.set_major_formatter(_tick)
    axis.set_minor_locator(ticker.NullLocator())


def _tick(value: float, position: int) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e4:
        return number(value)
    return f"{value:.0e}".replace("e+0", "e").replace("e-0", "e-").replace("e+", "e")


def wrapped(label: str) -> str:
    """A label on more lines, where it would not fit."""
    return textwrap.fill(label, 32 if is_for_phone() else 90)


def log_axis(ax: Any, which: str, ticks: int = 7) -> None:
    ticks = min(ticks, 4) if is_for_phone() else ticks
    getattr(ax, f"set_{which}scale")("log")
    axis = getattr(ax, f"{which}axis")
    low, high = axis.get_view_interval()
    subs = (1.0, 2.0, 5.0) if high < low * 10 ** (ticks / 3) else (1.0,)
    axis.set_major_locator(
        ticker.LogLocator(subs=subs, numticks=ticks)
        if high > 4 * low
        else ticker.MaxNLocator(ticks - 2)
    )
    axis.set_major_formatter(_tick)
    axis.set_minor_locator(ticker.NullLocator())


def name_rows(ax: Any, labels: Iterable[object]) -> None:
    """Label the y axis from the top down."""
    texts = shortened(labels, _LONGEST_ON_PHONE if is_for_phone() else _LONGEST_LABEL)
    ax.set_yticks(np.arange(len(texts)), texts)
    ax.set_ylim(len(texts) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def _legend_columns(labels: list[str]) -> int:
    if is_for_phone():
        return 1 if max(map(len, labels)) > _LONGEST_ON_PHONE else 2
    if sum(map(len, labels)) <= 60:
        return len(labels)
    return int(np.clip(80 // (max(map(len, labels)) + 6), 1, 4))


def legend_on_top(figure: Figure, entries: dict[str, Any]) -> None:
    """For a figure of several panels, which move down to make room."""
    if not entries:
        return
    labels = shortened(entries)
    columns = _legend_columns(labels)
    room = 0.1 + 0.22 * math.ceil(len(labels) / columns)
    figure.set_figheight(figure.get_figheight() + room)
    figure.set_layout_engine("tight", rect=(0, 0, 1, 1 - room / figure.get_figheight()))
    figure.legend(list(entries.values()), labels, loc="upper right", ncols=columns)


def legend_above(ax: Any, entries: dict[str, Any], longest: int = _LONGEST_LABEL) -> None:
    labels = [wrapped(label) for label in shortened(entries, longest)]
    columns = _legend_columns(labels)
    n_lines = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
    ax.figure.set_figheight(ax.figure.get_figheight() + 0.2 * max(n_lines - 2, 0))
    ax.legend(
        entries.values(),
        labels,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        columnspacing=1.2,
        handletextpad=0.4,
    )


def to_svg(figure: Figure, name: str) -> str:
    text = io.StringIO()
    with house_style():
        # Unlike savefig, this lays the figure out and draws it in one pass.
        no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        canvas: Any = FigureCanvasSVG(figure)  # print_svg has no annotations
        canvas.print_svg(text, metadata=no_metadata)
    svg = text.getvalue()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)

    def within_tag(tag: re.Match[str]) -> str:
        unique = re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", tag[0])  # figures share one page
        return re.sub(
            r"\s+",
            " ",
            re.sub(r"(\d\.\d\d)\d{3,}", r"\1", unique) if tag[0].startswith("<path") else unique,
        )

    return re.sub(r"<[^>]+>", within_tag, svg)
