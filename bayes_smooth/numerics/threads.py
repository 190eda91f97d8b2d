"""Control of the threads behind matrix products."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """For thousands of small products. On a busy machine, threads make those 30 times slower."""
    with threadpool_limits(1, "blas"):
        yield
