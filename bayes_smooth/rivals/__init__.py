"""Smoothers other than add-α. Each maps a `Spectrum` to an `Estimate`."""

from collections.abc import Callable

from bayes_smooth.rivals.discounting import absolute_discounting, witten_bell
from bayes_smooth.rivals.good_turing import simple_good_turing
from bayes_smooth.rivals.processes import dirichlet_process, pitman_yor
from bayes_smooth.rivals.spectrum import Estimate

RIVALS: dict[str, Callable[..., Estimate]] = {
    "good-turing": simple_good_turing,
    "witten-bell": witten_bell,
    "absolute-discounting": absolute_discounting,
    "dirichlet-process": dirichlet_process,
    "pitman-yor": pitman_yor,
}
