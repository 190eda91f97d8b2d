"""Show the library's progress messages on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from bayes_smooth.support.words import printable

_QUIET_SECONDS = 1.0


class _Progress(logging.Handler):
    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__()
        self.show = show

    def emit(self, record: logging.LogRecord) -> None:
        self.show(printable(record.getMessage()))


def note(message: str) -> None:
    print(printable(message, 2000), file=sys.stderr)


@contextmanager
def progress() -> Iterator[None]:
    """A spinner on a terminal; elsewhere one line a step, once the work is slow."""
    logger, start = logging.getLogger("bayes_smooth"), time.monotonic()
    with ExitStack() as stack:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.text import Text

            status = stack.enter_context(Console(stderr=True).status("Reading"))
            handler = _Progress(lambda message: status.update(Text(message)))
        else:

            def show(message: str) -> None:
                if "PyMC" in message or time.monotonic() - start > _QUIET_SECONDS:
                    note(f"{message} …")

            handler = _Progress(show)
        logger.setLevel(logging.INFO)
        logger.propagate = False
        logger.addHandler(handler)
        stack.callback(logger.removeHandler, handler)
        yield
