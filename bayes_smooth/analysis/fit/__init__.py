"""`fit`: the posterior of the category probabilities under one prior."""

from bayes_smooth.analysis.fit.posterior import Posterior
from bayes_smooth.data.containers import CountsLike, as_counts
from bayes_smooth.families import PriorLike, as_prior, solve, with_zeros_of
from bayes_smooth.support.errors import InputError

__all__ = ["Posterior", "fit"]


def fit(counts: CountsLike, prior: PriorLike = "laplace", *, seed: int = 0) -> Posterior:
    """The posterior Dirichlet(x + α), integrated over α where the prior leaves it unknown.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes.
    prior
        A name such as "jeffreys", an α, a vector of pseudocounts, or a prior from `bs.priors`.
    seed
        Matters only where the posterior is approximate.

    Returns
    -------
    Posterior

    Examples
    --------
    >>> posterior = bs.fit({"a": 9, "b": 2, "c": 0}, "jeffreys")
    >>> posterior.mean.values
    array([0.76, 0.2 , 0.04])
    """
    counts, prior = as_counts(counts), as_prior(prior)
    if not prior.fits_each_group:
        raise InputError(
            f"{prior.name} is for compare; elsewhere, add the groups up", options=["merge"]
        )
    return Posterior(solve(with_zeros_of(counts, [prior]), prior, seed))
