"""How often a claim passes, against brute force and simulated trials."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy import special
from trials import SITES, SPONDYLITIS_PRIOR, TRIAL

import bayes_smooth as bs
from bayes_smooth.quantities.grammar import as_inequalities

P = bs.priors


@pytest.mark.parametrize("claim", ["treated > placebo", "placebo / treated < 0.7", "placebo > 0.2"])
def test_the_outcomes_that_pass_are_those_of_brute_force(claim):
    counts, prior = {"placebo": [2, 4], "treated": [3, 5]}, SPONDYLITIS_PRIOR
    result = bs.operating_characteristics(counts, claim, prior, 0.8)
    rng = np.random.default_rng(0)
    components = prior.in_groups(bs.as_counts(counts)).of_group(0)
    placebo = rng.beta(*components.draw(rng, 60_000).T)
    for first, second in itertools.product(range(7), range(9) if len(result.arms) == 2 else [0]):
        treated = rng.beta(0.5 + second, 9 - second, len(placebo))
        holds = {"t": treated > placebo, "p": placebo < 0.7 * treated}[claim[0]]
        holds = holds if len(result.arms) == 2 else placebo > 0.2
        chance = np.average(holds, weights=placebo**first * (1 - placebo) ** (6 - first))
        found = result.passes[(first, second)[: len(result.arms)]]
        assert found == (chance > 0.8) or abs(chance - 0.8) < 0.02


@pytest.mark.parametrize("prior", [P.historical([3, 7]), P.robust([6, 14]), 0.01])
def test_the_staircase_matches_a_fit_at_every_outcome(prior):
    def holds(control, drug):
        trial = {"control": [control, 4 - control], "other": [1, 1], "drug": [drug, 2 - drug]}
        posterior = bs.fit(trial, prior)
        (claim,) = as_inequalities("control > drug", posterior.counts)
        return claim.probability(posterior.solution, 0) >= 0.6

    design = {"control": [0, 4], "other": [1, 1], "drug": [0, 2]}
    result = bs.operating_characteristics(design, "control > drug", prior, 0.6)
    expected = [[holds(control, drug) for drug in range(3)] for control in range(5)]
    assert 0 < result.passes.sum() < 15 and result.passes.tolist() == expected


def test_the_rates_of_passing_match_simulated_trials():
    result = bs.operating_characteristics(
        TRIAL, "control > drug", P.by_group({"control": [15, 85]})
    )
    rng, p = np.random.default_rng(0), (np.arange(200)[:, None] + 0.5) / 200
    for rates in ((0.15, 0.15), (0.05, 0.05), (0.3, 0.1)):
        outcomes, repeats = np.unique(
            rng.binomial(40, rates, (20_000, 2)), axis=0, return_counts=True
        )
        control, drug = outcomes.T
        points = special.betaincinv(15 + control, 125 - control, p)
        passes = special.betainc(0.5 + drug, 40.5 - drug, points).mean(axis=0) >= 0.95
        assert result.at(*rates) == approx(np.average(passes, weights=repeats), abs=0.01)
    vague = bs.operating_characteristics(TRIAL, "control > drug")
    assert vague.false_positive_rate < 0.09 < 0.5 < result.false_positive_rate
    assert result.boundary["rate: control"].values == approx(result.boundary["rate: drug"].values)


@pytest.mark.parametrize(
    ("counts", "claim", "prior"),
    [(SITES, "a[g] > 0.5", 1), (TRIAL, "control > drug", "pooled"), ([10**6, 5], "0 > 0.5", 1)],
)
def test_where_outcomes_cannot_be_summed(counts, claim, prior):
    with pytest.raises(bs.InputError, match="no operating characteristics"):
        bs.operating_characteristics(counts, claim, prior)


def test_false_positives_are_sought_among_rare_events_too():
    trial, prior = {"c": [1, 199], "d": [0, 200]}, P.by_group({"c": [60, 2940]})
    result = bs.operating_characteristics(trial, "c > d", prior)
    assert result.false_positive_rate >= result.at(2e-4, 2e-4) > 0.95
