"""The output of known tools. Each is a signature, and the options that read it."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayes_smooth.data.reading import picking
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.support.words import quoted

_ROWS, _COLUMNS = 6, 10


@dataclass(frozen=True)
class Tool:
    """A tool's format.

    Attributes
    ----------
    signature
        A pattern for the start of a line among the first and last few, with tabs between cells.
    options
        Those that read it. The user's own come first.
    summaries
        A pattern for the labels of rows that are not categories, in the column `labels`.
    """

    name: str
    signature: str
    options: dict[str, Any] = field(default_factory=dict)
    summaries: str | None = None
    labels: int = 0


_HEADED: dict[str, Any] = {"header": True, "category": "column 1"}
_BARE: dict[str, Any] = {"header": False, "category": "column 1"}
_SURVEY = _HEADED | {"count": "3"}
_HTSEQ = "__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
_STAR = "N_(unmapped|multimapping|noFeature|ambiguous)"
_KRAKEN = r"\d+\.\d\d\t\d+\t\d+\t{}[URDKPCOFGS-]\d*\t\d+\t"
_MINIMIZERS = r"\d+\t\d+\t"

TOOLS = [
    Tool("featureCounts", "Geneid\tChr\tStart\tEnd\tStrand\tLength", _HEADED | {"ignore": "2:6"}),
    Tool("an OTU table", r"(?i)\A#?otu[ _]?id\t", _HEADED),
    Tool("mothur", "label\tGroup\tnumOtus\t", {"header": True, "group": "2", "ignore": ["1", "3"]}),
    Tool("mothur", "Representative_Sequence\ttotal\t.", _HEADED | {"ignore": "total"}),
    Tool("MAGeCK", "sgRNA\tGene\t", _HEADED | {"ignore": "Gene"}),
    Tool("kallisto", "target_id\tlength\teff_length\t", _HEADED | {"count": "est_counts"}),
    Tool("Salmon", "Name\tLength\tEffectiveLength\t", _HEADED | {"count": "NumReads"}),
    Tool("RSEM", r".*\teffective_length\texpected_count", _HEADED | {"count": "expected_count"}),
    Tool("Bracken", "name\ttaxonomy_id\ttaxonomy_lvl\t", _HEADED | {"count": "new_est_reads"}),
    Tool("SurveyMonkey", "Answer Choices\tResponses\t$", _SURVEY, "Answered|Skipped", 1),
    # STAR's three columns count the same reads for three kinds of library: the user picks one.
    Tool("STAR", r"\AN_unmapped(\t\d+){3}$", _BARE | {"shape": "counts"}, _STAR),
    Tool("STAR", _STAR, {"category": "column 1"}, _STAR),
    Tool("HTSeq", _HTSEQ, {"category": "column 1"}, _HTSEQ),
    Tool("samtools idxstats", r"\*\t0\t0\t\d+\Z", _BARE | {"count": "3"}, r"\*"),
    # Kraken's third column has each read once; its second has it again at every higher rank.
    Tool("Kraken", _KRAKEN.format(""), _BARE | {"category": "6", "count": "3"}, "unclassified", 5),
    Tool(
        "Kraken",
        _KRAKEN.format(_MINIMIZERS),
        _BARE | {"category": "8", "count": "3"},
        "unclassified",
        7,
    ),
    Tool("a motif matrix", r"\AA\t\d.*\nC\t.*\nG\t.*\n[TU]\t.*\t.*\t.*$", _BARE),
]


def as_its_tool_means(grid: Grid, options: ReadOptions) -> tuple[Grid, ReadOptions]:
    """If a known tool wrote the table: the grid without its summary rows, and its options."""
    rows = sorted({*range(len(grid))[:_ROWS], *range(len(grid))[-_ROWS:]})
    text = "\n".join("\t".join(grid.row(row, _COLUMNS)) for row in rows)
    tool = next((each for each in TOOLS if _has_signature(text, each)), None)
    if tool is None or grid.repeats is not None:
        return grid, options
    grid = grid.noting(f"recognised the layout of {tool.name}")
    if tool.summaries:
        labels = grid.column(tool.labels)
        is_summary = np.asarray(labels.str.fullmatch(tool.summaries))
        if is_summary.any() and not is_summary.all():
            grid = grid.rows(~is_summary).noting(f"dropped its rows {quoted(labels[is_summary])}")
    return grid, _with_defaults(options, tool.options)


def _has_signature(text: str, tool: Tool) -> bool:
    matches = re.finditer(tool.signature, text, re.MULTILINE)
    return any(text[: match.start()][-1:] in ("", "\n") for match in matches)


def _with_defaults(options: ReadOptions, defaults: dict[str, Any]) -> ReadOptions:
    given = {name for name in defaults if getattr(options, name) is not None}
    if options.group or options.category or options.shape or options.successes:
        given |= {"group", "category", "shape"}
    if options.shape or options.successes:
        given.add("count")
    added = {name: value for name, value in defaults.items() if name not in given}
    added["ignore"] = picking.several(options.ignore) + picking.several(defaults.get("ignore"))
    return replace(options, **added)
