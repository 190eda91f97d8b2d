"""The `bayes-smooth` command: arguments in, tables out. It computes no statistics."""

import atexit
import gc
import os
import sys

from bayes_smooth.cli.status import keep_interrupts, status_of


def main() -> None:
    collect_garbage_seldom()
    # Arrow's own allocator reserves a gigabyte of address space, which batch systems count.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    sys.unraisablehook = keep_interrupts
    sys.exit(status_of(_run_verb))


def collect_garbage_seldom() -> None:
    """Imports and figures make about a million objects, and scanning them takes a second."""
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)  # or they would be scanned at exit


def _run_verb() -> None:
    from typer import Abort

    from bayes_smooth.cli.verbs import app

    # UTF-8, as labels can be in any script whatever the locale says. Buffered, as under
    # PYTHONUNBUFFERED a partial write to a full disk or a closed pipe raises no error.
    sys.stdout = open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    try:
        app(prog_name="bayes-smooth")
    except SystemExit as request:
        # Typer turns BrokenPipeError, and EOFError by way of Abort, into status 1. Undo that.
        error = request.__context__
        if isinstance(error, Abort):
            error = error.__cause__
        if isinstance(error, BrokenPipeError | EOFError):
            raise error from None
        raise
