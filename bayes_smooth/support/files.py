"""Opening inputs, decoding text, and writing outputs without ever losing a file."""

import codecs
import gzip
import hashlib
import io
import os
import shutil
import signal
import sys
import tempfile
import threading
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import combinations
from pathlib import Path
from typing import IO, Any

from bayes_smooth.support.errors import InputError

type PathLike = str | os.PathLike[str]

_SAMPLE_BYTES = 1 << 22
# With every encoding allowed, a short Western text is often taken for some rare one.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "koi8-r", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
DECODED = "decoded as "
_inputs: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """Within this block, no output may replace a file that was read in it."""
    token = _inputs.set(set(_inputs.get() or ()))
    try:
        yield
    finally:
        _inputs.reset(token)


def protect(path: PathLike) -> None:
    """Mark a file as an input, if inputs are being guarded."""
    if (inputs := _inputs.get()) is not None:
        inputs.add(Path(path))


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Errors within gain the file's name."""
    name = "standard input" if path == "-" else os.fspath(path)
    try:
        yield
    except InputError as error:
        message = f"{name}: {error.message}"
        raise InputError(message, options=error.options, offers=error.offers) from None
    except UnicodeError as error:
        message = f"{name}: cannot decode the text ({error}); name its encoding"
        raise InputError(message, options=["encoding"]) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"cannot read {name}: {getattr(error, 'strerror', None) or error}"
        ) from None


@contextmanager
def reading(path: PathLike) -> Iterator[IO[bytes]]:
    """A seekable, decompressed stream of a file or of "-". Errors within gain the file's name."""
    with naming(path), ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        protect(path)
        if path == "-" or not stream.seekable():
            pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, stream)
        if peek(stream, 2) == b"\x1f\x8b":
            stream = gzip.GzipFile(fileobj=stream, mode="rb")
        yield stream


def peek(stream: IO[bytes], size: int) -> bytes:
    stream.seek(0)
    head = stream.read(size)
    stream.seek(0)
    return head


def as_text(stream: IO[bytes], encoding: str | None = None) -> io.TextIOWrapper:
    from chardet import detect

    sample = peek(stream, _SAMPLE_BYTES)
    encoding = (
        encoding
        or detect(
            sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
        )["encoding"]
    )
    try:
        name = codecs.lookup(encoding or "utf-8").name
        return io.TextIOWrapper(stream, "utf-8-sig" if name in ("ascii", "utf-8") else name)
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None


def decoding_notes(text: io.TextIOWrapper) -> list[str]:
    return [] if text.encoding == "utf-8-sig" else [DECODED + text.encoding]


def read_text(path: PathLike, encoding: str | None = None) -> str:
    with reading(path) as stream, as_text(stream, encoding) as text:
        return text.read()


def described_file(path: Path) -> str:
    """Its name and checksum, by which a colleague can tell that theirs is the same."""
    if not path.is_file():
        return path.name
    with naming(path), path.open("rb") as file:
        return f"{path.name} (SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()})"


def require_writable(path: PathLike, *suffixes: str) -> Path:
    """Check an output's name and folder, which is worth doing before long work."""
    target = Path(path)
    if any(_is_same_file(target, source) for source in _inputs.get() or ()):
        raise InputError(f"{path} is an input; choose another name for the output")
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"the output {path} must end in {' or '.join(suffixes)}")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    try:
        tempfile.TemporaryFile(dir=target.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    return target


def require_distinct(*paths: PathLike | None) -> None:
    targets = [Path(path) for path in paths if path]
    for first, second in combinations(targets, 2):
        if _is_same_file(first, second):
            raise InputError(f"two outputs would both be written to {second}")


def _is_same_file(first: Path, second: Path) -> bool:
    are_linked = first.exists() and second.exists() and first.samefile(second)
    return are_linked or first.resolve() == second.resolve()


@contextmanager
def writing(path: PathLike) -> Iterator[Path]:
    """A scratch file that replaces `path` in one step, and only if the block succeeds."""
    target = require_writable(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with _removed_if_killed(scratch):
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _removed_if_killed(scratch: Path) -> Iterator[None]:
    """Unlike Ctrl-C, these signals end the process without running any `finally`."""

    def remove_and_die(number: int, _: object) -> None:
        scratch.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
            number = getattr(signal, name, None)
            is_ours_to_set = threading.current_thread() is threading.main_thread()
            if number and is_ours_to_set and signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, remove_and_die))
        yield
