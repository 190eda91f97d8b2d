"""A second process that runs the sampler while the main one does the rest of a report.

It communicates over one pipe. `ProcessPoolExecutor` would need named semaphores, which Python
reports as leaked when a signal ends the command, and it hangs if its worker dies in mid-reply.
"""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from bayes_smooth.cli import collect_garbage_seldom
from bayes_smooth.mcmc.cache import require_cache


class SamplerProcess(Executor):
    """Runs tasks in order in one worker process, which starts importing PyMC at once.

    Any failure ends the worker. The future of each unfinished task then raises `BrokenExecutor`
    and `has_failed` is set, so that the caller can run the task itself.
    """

    def __init__(self) -> None:
        self.has_failed = False
        # Here, so that a temporary cache is removed at this process's exit: the worker is killed.
        require_cache()
        context = multiprocessing.get_context("spawn")
        self._connection, worker_connection = context.Pipe()
        self._worker = context.Process(target=_serve_tasks, args=[worker_connection], daemon=True)
        self._dispatcher = ThreadPoolExecutor(max_workers=1)
        # With this copy of its end closed, the pipe breaks if the worker dies or cannot start.
        with worker_connection, suppress(OSError), _ignore_interrupts():
            self._worker.start()

    def submit[T](self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        # Pickled in the caller's thread, which goes on to modify the arguments' cached properties.
        task = pickle.dumps(partial(function, *args, **kwargs))
        return self._dispatcher.submit(self._run_in_worker, task)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Kill the worker, whatever the arguments, so that an error or Ctrl-C is not delayed."""
        if self._worker.is_alive():
            self._worker.kill()
            self._worker.join()
        self._dispatcher.shutdown(cancel_futures=True)
        self._connection.close()

    def _run_in_worker(self, task: bytes) -> Any:
        try:
            self._connection.send_bytes(task)
            return self._connection.recv()
        except (EOFError, OSError) as error:
            self.has_failed = True
            raise BrokenExecutor("the sampling process has ended") from error


@contextmanager
def _ignore_interrupts() -> Iterator[None]:
    """A worker started in this block inherits the setting, and leaves Ctrl-C to its parent."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _serve_tasks(connection: Connection) -> None:
    try:
        collect_garbage_seldom()
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        import bayes_smooth.mcmc.model  # noqa: F401

        while True:
            task = connection.recv()
            connection.send(task())
    finally:
        # No traceback: the main process repeats the task, and reports the error if it recurs.
        os._exit(1)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
