"""The prediction for a new group, as a prior."""

import numpy as np
import pandas as pd

from bayes_smooth import priors
from bayes_smooth.exact.solution import Solution
from bayes_smooth.support.errors import MAX_OUTPUT_CELLS, require_size

_COMPONENTS = 200


def prediction(new_group: Solution, name: str) -> priors.Prior:
    counts = new_group.counts
    require_size(_COMPONENTS * counts.d, MAX_OUTPUT_CELLS, "The prior", "Use fewer categories.")
    mixture = new_group.of_groups(np.zeros(1, dtype=np.intp)).components(_COMPONENTS).of_group(0)
    alpha = mixture.alpha(np.arange(counts.d))
    labels = None if counts.is_numbered else counts.categories
    members = [each if labels is None else pd.Series(each, labels) for each in alpha]
    return priors.mixture(members, mixture.weight.tolist(), name=name).as_one()
