"""The Dirichlet and Pitman-Yor processes, which need no fixed number of categories.

With concentration θ and discount σ, a category seen r times has probability (r - σ) / (N + θ), and
a new one (θ + σK) / (N + θ). The Dirichlet process is σ = 0. Both are fitted by maximum likelihood.
"""

import numpy as np
import scipy

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.special import digamma_difference, expected_tables, log_rising
from bayes_smooth.rivals.spectrum import Estimate, NotApplicableError, Spectrum

_SMALLEST_DISCOUNT = 1e-6


def _estimate(spectrum: Spectrum, concentration: float, discount: float) -> Estimate:
    size = spectrum.total + concentration
    new = (concentration + discount * spectrum.seen) / size
    parameters = {"concentration": float(concentration), "discount": float(discount)}
    return Estimate(spectrum, (spectrum.r - discount) / size, float(new), parameters)


def dirichlet_process(spectrum: Spectrum) -> Estimate:
    """θ is the value at which the expected number of categories is the K that were seen."""
    spectrum.require_repeats()
    if spectrum.seen == 1:
        raise NotApplicableError("only one category was seen, so the unseen would get nothing")

    def surplus(log_concentration: float) -> float:
        return float(expected_tables(np.exp(log_concentration), spectrum.total)) - spectrum.seen

    return _estimate(spectrum, np.exp(scipy.optimize.brentq(surplus, -10, 45, xtol=1e-12)), 0.0)


def pitman_yor(spectrum: Spectrum) -> Estimate:
    """Maximises σ^(K-1) (θ/σ + 1)_(K-1) Π (1 - σ)_(r-1) / (θ + 1)_(N-1)."""
    start = dirichlet_process(spectrum)
    later, repeats, draws = spectrum.seen - 1, spectrum.r - 1, spectrum.total - 1

    def loss(point: Array) -> tuple[float, Array]:
        shifted, discount = np.exp(point[0]), point[1]  # θ + σ, which must be positive
        ratio, first = shifted / discount, shifted - discount + 1
        value = later * np.log(discount) + log_rising(ratio, later) - log_rising(first, draws)
        value += spectrum.n @ log_rising(1 - discount, repeats)
        tables, total = expected_tables(ratio, later), digamma_difference(first, draws)
        by_discount = (later - tables) / discount + total
        by_discount -= spectrum.n @ digamma_difference(1 - discount, repeats)
        return -float(value), -np.array([tables - shifted * total, by_discount])

    found = scipy.optimize.minimize(
        loss,
        [np.log(start.parameters["concentration"] / 2), 0.3],
        jac=True,
        bounds=[(-20, 45), (_SMALLEST_DISCOUNT, 0.999)],
        options={"ftol": 1e-14},
    )
    shifted, discount = np.exp(found.x[0]), found.x[1]
    return (
        start
        if discount <= _SMALLEST_DISCOUNT
        else _estimate(spectrum, shifted - discount, discount)
    )


def expected_new(estimate: Estimate, m: int) -> float:
    """The number of new categories expected in m more observations."""
    concentration, discount = estimate.parameters["concentration"], estimate.parameters["discount"]
    size = concentration + estimate.spectrum.total
    if not discount:
        return float(concentration * digamma_difference(size, m))
    growth = log_rising(size + m, discount) - log_rising(size, discount)
    return float((estimate.spectrum.seen + concentration / discount) * np.expm1(growth))
