"""Exit statuses. Scripts rely on 1 meaning that verification disagrees, and nothing else."""

import os
import select
import shlex
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from bayes_smooth.support.errors import InputError, Offer
from bayes_smooth.support.files import guarding_inputs
from bayes_smooth.support.words import printable

DONE = 0
DISAGREES = 1
BAD_INPUT = 2
INCONCLUSIVE = 3
CRASHED = 70  # EX_SOFTWARE
INTERRUPTED = 130
OUTPUT_CLOSED = 141  # as a shell reports death by SIGPIPE

_VERDICTS = {"disagrees": DISAGREES, "inconclusive": INCONCLUSIVE}


class _UnconfirmedError(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


def exit_on_verdicts(verdicts: list[str]) -> None:
    """End the command if any verification disagrees or is inconclusive."""
    for verdict, status in _VERDICTS.items():
        if verdict in verdicts:
            raise _UnconfirmedError(status)


def status_of(command: Callable[[], None]) -> int:
    """Run a command, and explain any failure in one line."""
    status = _run_and_report(command)
    if status in (DONE, DISAGREES, INCONCLUSIVE):
        # Buffered results can still fail to be written.
        status = _run_and_report(sys.stdout.flush) or status
    _discard_unwritable_output()
    return status


def _run_and_report(command: Callable[[], None]) -> int:
    try:
        with guarding_inputs():
            command()
    except _UnconfirmedError as outcome:
        return outcome.status
    except InputError as error:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in error.options)
        cause = f"{error.message} ({flags})" if flags else error.message
        return _failed(cause, BAD_INPUT, error.offers)
    except MemoryError:
        return _failed("out of memory", BAD_INPUT)
    except OSError as error:
        if isinstance(error, BrokenPipeError) and _is_output_closed():
            return OUTPUT_CLOSED
        return _failed(f"cannot read or write: {error}", BAD_INPUT)
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as request:
        # Libraries give up with status 1, or with a message, which also means 1.
        if isinstance(request.code, int | None) and request.code != DISAGREES:
            return request.code or DONE
        return _crashed(request)
    except BaseException as error:  # a panic in a Rust extension is not an Exception
        return _crashed(error)
    return DONE


def keep_interrupts(event: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser or a compiler's callback. Send it again."""
    if event.exc_type is KeyboardInterrupt:
        threading.Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(event)


def _is_output_closed() -> bool:
    """Whether standard output or error has lost its reader, as under `| head`.

    SIGPIPE's default action cannot serve: it ends the process when any pipe breaks, with no message
    and no clean-up.
    """
    if sys.platform == "win32":  # it cannot poll a pipe
        return True
    poller = select.poll()
    for stream in filter(None, [sys.stdout, sys.stderr]):
        poller.register(stream, select.POLLERR | select.POLLHUP)
    return bool(poller.poll(0))


def _discard_unwritable_output() -> None:
    """Python would try again at exit, print a second error and change the status to 120."""
    for stream in filter(None, [sys.stdout, sys.stderr]):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _crashed(error: BaseException) -> int:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return _failed(f"a fault in bayes-smooth, not in your input: {error!r} ({place})", CRASHED)


def _flags(offer: Offer) -> str:
    """Options as they are typed in a shell."""
    words = []
    for name, value in offer.options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            for each in value if isinstance(value, list) else [value]:
                words += [f"--{flag}", each]
    return shlex.join(words)


def _failed(cause: str, status: int, offers: Sequence[Offer] = ()) -> int:
    lines = [f"error: {cause}"]
    for offer in offers:
        lines += [f"  {_flags(offer)}", f"      {offer.outcome}"]
    with suppress(OSError):
        print(*(printable(line, 2000) for line in lines), sep="\n", file=sys.stderr)
    return status
