"""`pymc_model`: a readable model, for users to sample and extend."""

from typing import TYPE_CHECKING

from bayes_smooth.data.containers import CountsLike, as_counts
from bayes_smooth.families import PriorLike, as_prior, model_of
from bayes_smooth.support.errors import require_choice

if TYPE_CHECKING:
    import pymc as pm


def pymc_model(
    counts: CountsLike, prior: PriorLike = "laplace", *, form: str = "auto"
) -> "pm.Model":
    """The multinomial-Dirichlet model, with the dimensions `group` and `category`.

    Parameters
    ----------
    counts, prior
        As in `fit`.
    form
        "textbook" is `theta ~ Dirichlet(alpha)`, `counts ~ Multinomial(N, theta)`. NUTS gets that
        wrong when cells are empty and α is below one, so there, and wherever α is unknown, "auto"
        builds the same `theta` in logs, from coordinates that NUTS can sample.

    Returns
    -------
    pymc.Model

    Examples
    --------
    >>> bs.pymc_model([9, 2, 4], "laplace").free_RVs
    [theta]
    """
    require_choice(form, "form", ["auto", "textbook"])
    return model_of(as_counts(counts), as_prior(prior)).build(form)
