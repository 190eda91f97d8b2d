"""The `report` verb. Its heavy imports wait until the sampler's process has been started."""

import os
import re
import shlex
import sys
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import bayes_smooth as bs
from bayes_smooth.cli.progress import note, progress
from bayes_smooth.cli.running import working
from bayes_smooth.cli.sampler_process import SamplerProcess
from bayes_smooth.cli.status import exit_on_verdicts
from bayes_smooth.cli.study.options import Study
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import protect, require_distinct

if TYPE_CHECKING:
    from bayes_smooth.analysis.analyse import Analysis
    from bayes_smooth.reporting.write import Writer

_MOST_CELLS_SENT = 10**6  # each prior's run takes a copy of the counts to the other process


def write_report(study: Study) -> None:
    path = study.output or "report.html"
    if study.data:
        protect(study.data)
    is_saved = bool(study.data and study.data.lower().endswith(".nc"))
    with SamplerProcess() if study.sample and not is_saved else nullcontext() as executor:
        from bayes_smooth.reporting.write import Writer, require_report_writable

        writer = Writer(require_report_writable(path))
        require_distinct(path, study.save)
        analysis = _rendered(study, path) if is_saved else _reported(study, writer, executor)
    if executor and executor.has_failed:
        note("Note: the sampling process failed, so the main process did its work.")
    from bayes_smooth.cli.output import print_sentence
    from bayes_smooth.reporting.answers import answers

    for answer in answers(analysis):
        print_sentence(f"{answer.question} {answer.headline} {answer.detail}")
    note(f"Wrote {path}.")
    exit_on_verdicts([analysis.verdict])


def _rendered(study: Study, path: str) -> "Analysis":
    if study.data is None or replace(study, output=None) != Study(data=study.data):
        raise InputError("saved results are rendered as they are; the only option is --output")
    with progress():
        saved: Any = bs.load(study.data)
        return bs.report(saved, path)


def _reported(study: Study, writer: "Writer", executor: Executor | None) -> "Analysis":
    command = shlex.join(["bayes-smooth", *map(_without_folders, sys.argv[1:])])
    with working(study, str(writer.target)) as inputs:
        if inputs.counts.matrix.nnz > _MOST_CELLS_SENT:
            executor = None
        meanwhile = writer.draw_ahead if executor else None
        analysis = inputs.analyse(command, executor=executor, meanwhile=meanwhile)
        if study.save:
            bs.save(analysis, study.save)
        writer.write(analysis)
    return analysis


def _without_folders(argument: str) -> str:
    """A report is sent to others, who neither have nor should see the sender's folders."""

    def hidden(folder: re.Match[str]) -> str:
        return "" if os.path.isdir(folder[0]) else folder[0]

    whole = re.sub(r"^.*[/\\](?=.)", hidden, argument)
    return re.sub(r"(?<=[=:,])[^=:,]*[/\\](?=.)", hidden, whole)
