"""Smoothers that take mass from the seen categories by a simple rule."""

from bayes_smooth.rivals.spectrum import Estimate, NotApplicableError, Spectrum


def witten_bell(spectrum: Spectrum) -> Estimate:
    """r / (N + K), for K categories seen: each first sighting counts as a new event."""
    events = spectrum.total + spectrum.seen
    return Estimate(spectrum, spectrum.r / events, spectrum.seen / events, {})


def absolute_discounting(spectrum: Spectrum) -> Estimate:
    """(r - D) / N, with D = n[1] / (n[1] + 2 n[2])."""
    spectrum.require_singletons()
    spectrum.require_repeats()
    once, twice = spectrum.seen_exactly(1), spectrum.seen_exactly(2)
    if not twice:
        raise NotApplicableError(
            "no category was seen exactly twice, so singletons would get nothing"
        )
    discount = once / (once + 2 * twice)
    new = discount * spectrum.seen / spectrum.total
    return Estimate(spectrum, (spectrum.r - discount) / spectrum.total, new, {"discount": discount})
