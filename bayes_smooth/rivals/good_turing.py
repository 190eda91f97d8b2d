"""Simple Good-Turing (Gale and Sampson 1995)."""

import numpy as np

from bayes_smooth.rivals.spectrum import Estimate, NotApplicableError, Spectrum


def simple_good_turing(spectrum: Spectrum, threshold: float = 1.96) -> Estimate:
    """r* = (r + 1) n[r + 1] / n[r], from a log-log line once that is within `threshold` sd.

    The unseen get n[1] / N. Gale and Sampson's own program used a threshold of 1.65.
    """
    spectrum.require_singletons()
    spectrum.require_repeats()
    r, n = spectrum.r, spectrum.n
    neighbours = np.concatenate([[0], r, [2 * r[-1] - r[-2]]])
    density = 2 * n / (neighbours[2:] - neighbours[:-2])
    slope = np.polyfit(np.log(r), np.log(density), 1)[0]
    if slope >= -1:
        raise NotApplicableError(
            "the frequencies of frequencies fall too slowly (log-log slope "
            f"{slope:.2f}, not below -1)"
        )
    from_line = r * (1 + 1 / r) ** (slope + 1)
    next_n = np.append(np.where(np.diff(r) == 1, n[1:], 0), 0)
    turing = (r + 1) * next_n / n
    sd = (r + 1) / n * np.sqrt(next_n * (1 + next_n / n))
    trusted = np.logical_and.accumulate(
        (next_n > 0) & (np.abs(turing - from_line) > threshold * sd)
    )
    r_star = np.where(trusted, turing, from_line)
    new = spectrum.seen_exactly(1) / spectrum.total
    return Estimate(spectrum, (1 - new) * r_star / (r_star @ n), new, {"slope": float(slope)})
