"""Small studies, and a prior from past ones."""

import pandas as pd

import bayes_smooth as bs

P = bs.priors
# Baeten et al. (2013), with the mixture that RBesT fits to eight earlier placebo arms.
PLACEBO = P.mixture(
    [
        [33.9513487, 103.0146367],
        [19.4400089, 41.5205219],
        [12.2692310, 55.9202833],
        [2.2521243, 5.4812202],
    ],
    weights=[0.4612914, 0.1917812, 0.1893896, 0.1575378],
)
SPONDYLITIS = {"placebo": [1, 5], "treated": [14, 10]}
SPONDYLITIS_PRIOR = P.by_group({"placebo": P.robust(PLACEBO), "treated": [0.5, 1]})
TRIAL = {"control": [7, 33], "drug": [0, 40]}
SITES = pd.DataFrame([[9, 2, 0], [1, 7, 3], [4, 4, 1]], list("ghi"), list("abc"))
