"""Run nutpie's NUTS on a PyMC model whose data can change size from call to call.

`nutpie.compile_pymc_model` fixes every shape and takes seconds each time. Compiling just the log
density, with the data as arguments, takes a fraction of that, once for all counts and priors.
"""

import ctypes
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor
from nutpie.compiled_pyfunc import from_pyfunc
from pytensor.graph import graph_replace

from bayes_smooth.mcmc.diagnostics import Attempt
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.threads import one_thread

type LogDensity = Callable[[Array], tuple[float, Array]]


@dataclass(frozen=True, eq=False)
class Run:
    """`draws` is chain × draw × variable. `doubt` says why they may be unreliable, if known."""

    draws: Array
    divergences: int
    doubt: str = ""


def vector(name: str) -> Any:
    """Data for a model, of a length that is not fixed until `log_density` is called."""
    return pm.Data(name, np.ones(3))


def matrix(name: str) -> Any:
    return pm.Data(name, np.ones((3, 3)))


def in_double_precision() -> AbstractContextManager[None]:
    """Whatever PyTensor's flags say: single precision cannot hold a count of 10⁸."""
    flags: AbstractContextManager[None] = pytensor.config.change_flags(floatX="float64")
    return flags


@cache
def _compiled(build: Callable[[], Any]) -> tuple[Any, list[str]]:
    """A function of the position and the data, and the names of the data."""
    with in_double_precision():
        model = build()
        (position,) = model.value_vars
        logp = model.logp()
        arguments = {data: data.type(data.name) for data in model.data_vars}
        outputs = graph_replace([logp, pytensor.grad(logp, position)], arguments)
        function = pytensor.function([position, *arguments.values()], outputs, mode="NUMBA")
    # Numba's own function, which nutpie calls too: PyTensor's wrapper costs as much as the sums.
    return function.vm.jit_fn, [data.name for data in arguments]


def log_density(build: Callable[[], Any], **data: Any) -> LogDensity:
    """The log density and gradient of the model that `build` makes, at these `pm.Data` values."""
    function, names = _compiled(build)
    values = [np.array(data[name], float, order="C") for name in names]

    def evaluate(position: Array) -> tuple[float, Array]:
        logp, gradient = function(position, *values)
        return float(logp), gradient

    return evaluate


def run_to_the_end(model: Any, attempt: Attempt, **settings: Any) -> Any:
    """Left to itself, nutpie answers Ctrl-C by returning the draws that it has so far."""
    sampler = nutpie.sample(
        model,
        draws=attempt.draws,
        seed=attempt.seed,
        target_accept=attempt.target_accept,
        save_warmup=False,
        progress_bar=False,
        blocking=False,
        **settings,
    )
    try:
        return sampler.wait()
    except KeyboardInterrupt:
        sampler.cancel()
        raise


@one_thread()
def sample(density: LogDensity, starts: Array, attempt: Attempt) -> Run:
    """One chain from each row of `starts`."""
    size = starts.shape[1]
    density(starts[0])  # compile here, so that an error or an interrupt is raised in this thread
    queue = list(starts)

    def next_start(chain_seed: int) -> Array:
        # Chains run one after another; nutpie asks again only if a start is unusable.
        spare = np.random.default_rng(chain_seed).uniform(-1, 1, size)
        return np.asarray(queue.pop(0) if queue else spare)

    def density_for_thread() -> LogDensity:
        # Without a hold on its state, Python builds and drops one at each call from nutpie's
        # thread, which takes longer than the density does.
        ctypes.pythonapi.PyGILState_Ensure()
        return density

    model = from_pyfunc(
        size,
        density_for_thread,
        lambda *_: lambda position: {"position": position},
        [np.dtype(float)],
        [(size,)],
        ["position"],
        make_initial_point_fn=next_start,
    )
    try:
        # One core: the chains would only contend for the interpreter lock.
        trace = run_to_the_end(model, attempt, chains=len(starts), tune=250, maxdepth=8, cores=1)
    except RuntimeError as error:
        cause = str(error).partition("\n")[0].lower()
        stuck = np.repeat(starts[:, None], attempt.draws, axis=1)
        return Run(stuck, 0, f"NUTS could not run: {cause}")
    return Run(trace.posterior["position"].to_numpy(), int(trace.sample_stats["diverging"].sum()))
