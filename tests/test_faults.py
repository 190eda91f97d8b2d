"""Faults put into the exact route must end in `disagrees`, under every registered family."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from conftest import TWELVE

import bayes_smooth as bs
import bayes_smooth.store  # it registers the family of old files
from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.partition import Partition
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.rates.columns import ColumnKinds
from bayes_smooth.exact.rates.stratum import Stratum
from bayes_smooth.exact.solution import Solution
from bayes_smooth.exact.solvers.fixed import FixedSolution
from bayes_smooth.families import model_of
from bayes_smooth.families.registry import FAMILIES
from bayes_smooth.numerics import beta_pairs
from bayes_smooth.priors import rate_density
from bayes_smooth.quantities import summary
from bayes_smooth.quantities.inequality import Inequality

P = bs.priors
SMALL = [5, 3, 2, 1, 0, 0]
GROUPS = [[9, 1, 0], [2, 3, 1], [4, 0, 1], [1, 1, 0]]
RATES = np.arange(6.0, 0, -1)


@dataclass(frozen=True)
class Case:
    """`wrong` is the prior with its α doubled, or with another hyperprior."""

    counts: list
    prior: P.Prior
    wrong: P.Prior | None
    claim: str = "0 > 1"
    effects: tuple = ("0 - 1", "log(0 / 1)")


# A new family needs a case here: the tests below run for every one that is registered.
CASES = {
    "symmetric": Case(TWELVE, P.laplace(), P.symmetric(2)),
    "informative": Case(SMALL, P.informative(RATES, 5), P.informative(RATES, 10)),
    "hierarchical": Case(SMALL, P.hierarchical(), P.hierarchical(median=2)),
    "pooled": Case(GROUPS, P.pooled(), P.pooled(median=100), "0[0] > 0[1]", ("0[0] - 0[1]",)),
    "elicited": Case(
        SMALL, *(P.elicited(guess=0.3, under=most, category=0) for most in (0.5, 0.33))
    ),
    "mixture": Case(SMALL, P.mixture([4 * RATES, 0.2]), P.mixture([8 * RATES, 0.4])),
    "historical": Case(
        SMALL, P.historical([20, 1, 9, 0, 6, 3]), P.historical([20, 1, 9, 0, 6, 3], 1)
    ),
    "by-group": Case(
        GROUPS[:2],
        P.by_group({0: P.robust([8, 4, 4])}),
        P.by_group({1: P.robust([8, 4, 4])}),
        "0[0] > 0.7",
        ("0[0] - 0[1]",),
    ),
    "heavy-tailed": Case([4, 3, 2, 2, 3, 1, 2, 0], P.heavy_tailed(), None),
}
KINDS = [kind for kind, family in FAMILIES.items() if family.model]


def verify(kind):
    case = CASES[kind]
    return bs.verify(case.counts, case.prior, claims=case.claim, effects=case.effects, draws=1000)


@cache
def sampled_in_isolation(kind, attempt):
    """The sampler can reach nothing that the faults touch, so all of them can share its draws."""
    case = CASES[kind]
    counts = bs.as_counts(case.counts)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Counts, "tally")
        patch.setattr(FAMILIES[kind].solution, "solve", None)
        return HONEST_SAMPLE[kind](model_of(counts, case.prior), Partition.of(counts), attempt)


HONEST_SAMPLE = {}


@pytest.fixture(params=KINDS)
def kind(request, monkeypatch):
    kind, case = request.param, CASES[request.param]
    model = type(model_of(bs.as_counts(case.counts), case.prior))
    HONEST_SAMPLE[kind] = model.sample
    monkeypatch.setattr(model, "sample", lambda _, __, attempt: sampled_in_isolation(kind, attempt))
    return kind


def spoil_solution(patch, kind, spoil):
    """`spoil` takes the honest solver and its arguments; the result passes for the right one."""
    solution = FAMILIES[kind].solution
    honest = solution.solve

    def solve(counts, prior, seed):
        return replace(spoil(honest, counts, prior, seed), counts=counts, prior=prior)

    patch.setattr(solution, "solve", solve)


def spoil_figure(patch, name, spoil):
    honest = vars(bs.Posterior)[name].func
    patch.setattr(bs.Posterior, name, property(lambda self: spoil(honest(self))))


def wrong_prior(patch, kind):
    def solve(honest, counts, prior, seed):
        with pytest.MonkeyPatch.context() as inner:  # heavy-tailed has no settings to get wrong
            if CASES[kind].wrong is None:
                inner.setattr(rate_density, "SLOPE_MEANS", rate_density.SLOPE_MEANS + 1.5)
            return honest(counts, CASES[kind].wrong or prior, seed)

    spoil_solution(patch, kind, solve)


def tally_tripled(patch, kind):
    honest = Counts.tally
    patch.setattr(
        Counts, "tally", lambda self, **by: honest(replace(self, table=3 * self.matrix), **by)
    )


def counts_tripled_where_solved(patch, kind):
    every = CellCounts.every
    patch.setattr(
        CellCounts, "every", lambda counts: every(replace(counts, table=3 * counts.matrix))
    )
    spoil_solution(
        patch, kind, lambda honest, x, *rest: honest(replace(x, table=3 * x.matrix), *rest)
    )


def one_dirichlet(spoil):
    def fault(patch, kind):
        def solve(honest, counts, prior, seed):
            true = honest(counts, prior, seed)
            alpha = spoil(true.typical.of_group(0).alpha(np.arange(counts.d))[0])
            mixture = Mixture.fixed(counts.d, alpha)
            plugged_in = FixedSolution(
                counts=counts, prior=prior, mixture=mixture, log_evidence_counts=0
            )
            # It keeps the right posterior of what was learned, so only the cells can give it away.
            for name in ("means", "moments", "log_odds_interval"):
                patch.setattr(type(true), name, _asking(name, plugged_in))
            return true

        spoil_solution(patch, kind, solve)

    return fault


def _asking(name, other):
    return lambda self, *arguments: getattr(Solution, name)(other, *arguments)


def half_interval(patch, kind):
    honest = bs.Posterior.interval
    patch.setattr(bs.Posterior, "interval", lambda self, prob=0.95: honest(self, 0.5))


def claim_off_by_a_tenth(patch, kind):
    honest = Inequality.probability
    patch.setattr(Inequality, "probability", lambda *arguments: honest(*arguments) - 0.1)


def spoil_effects(spoil):
    """`spoil` takes the honest figures, and gives those to change."""

    def fault(patch, kind):
        def summarise(*arguments):
            return [replace(honest, **spoil(honest)) for honest in summary.summarise(*arguments)]

        patch.setattr("bayes_smooth.analysis.effect.summarise", summarise)

    return fault


FAULTS = {
    "α doubled, or a wrong hyperprior": wrong_prior,
    "the tally triples the counts": tally_tripled,
    "the solver triples the counts": counts_tripled_where_solved,
    "means × 2": lambda patch, _: spoil_figure(patch, "mean", lambda mean: 2 * mean),
    "means off by 10%": lambda patch, _: spoil_figure(patch, "mean", lambda mean: 0.9 * mean),
    "sds × 10": lambda patch, _: spoil_figure(patch, "sd", lambda sd: 10 * sd),
    "sds halved": lambda patch, _: spoil_figure(patch, "sd", lambda sd: sd / 2),
    "sds half as much again": lambda patch, _: spoil_figure(patch, "sd", lambda sd: 1.5 * sd),
    "a 50% interval as 95%": half_interval,
    "α reversed and × 100": one_dirichlet(lambda alpha: 100 * alpha[::-1]),
    "a claim's probability off by 0.1": claim_off_by_a_tenth,
    "an effect's mean off by a third of its sd": spoil_effects(
        lambda s: {"mean": s.mean + s.sd / 3}
    ),
    "an effect's sd a quarter too large": spoil_effects(lambda s: {"sd": 1.25 * s.sd}),
    "an effect's median off": spoil_effects(lambda s: {"median": s.median - s.sd / 3}),
    "an effect's interval too narrow": spoil_effects(lambda s: {"lower": s.lower + s.sd / 2}),
    "an effect's interval too wide": spoil_effects(lambda s: {"upper": s.upper + s.sd}),
}


def test_with_no_fault_it_agrees(kind):
    assert verify(kind).verdict == "agrees"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_disagrees(kind, fault, monkeypatch):
    FAULTS[fault](monkeypatch, kind)
    assert verify(kind).verdict == "disagrees"


@pytest.mark.parametrize("kind", ["symmetric", "hierarchical"], indirect=True)
def test_a_fault_in_the_quadrature_of_effects_disagrees(kind, monkeypatch):
    honest = beta_pairs.integrate
    monkeypatch.setattr(beta_pairs, "integrate", lambda *given: honest(*given) ** 1.5)
    assert verify(kind).verdict == "disagrees"


def test_the_plug_in_for_the_integral_disagrees_wherever_there_is_one(kind, monkeypatch):
    is_fixed = bs.fit(CASES[kind].counts, CASES[kind].prior).solution.is_fixed
    one_dirichlet(lambda alpha: alpha)(monkeypatch, kind)
    assert verify(kind).verdict == ("agrees" if is_fixed else "disagrees")


@pytest.mark.parametrize("kind", ["pooled", "heavy-tailed"], indirect=True)
@pytest.mark.parametrize("part", ["columns", "quadrature"])
def test_a_fault_inside_the_learned_base_disagrees(kind, part, monkeypatch):
    columns, wide = ColumnKinds.of, Stratum._wide

    def tripled(counts):
        return columns(replace(counts, table=3 * counts.matrix))

    def flattened(self, kinds):
        return replace(wide(self, kinds), likelihood=np.sqrt(wide(self, kinds).likelihood))

    if part == "columns":
        monkeypatch.setattr(ColumnKinds, "of", tripled)
    else:
        monkeypatch.setattr(Stratum, "_wide", flattened)
    assert verify(kind).verdict == "disagrees"


@pytest.mark.parametrize(("figure", "factor"), [("mean", 1.1), ("sd", 1.5)])
@pytest.mark.parametrize("prior", [0.001, "heavy-tailed"])
def test_cells_too_rare_to_average_are_checked(prior, figure, factor, monkeypatch):
    x = np.array([200, 40, 9, 3, 1, 1] + [0] * 14)
    trace = bs.fit(x, prior).to_datatree(log_likelihood=False)
    assert bs.verify(x, prior, trace=trace).verdict == "agrees"
    spoil_figure(monkeypatch, figure, lambda values: values.where(x > 0, factor * values))
    assert "but its distribution has" in bs.verify(x, prior, trace=trace).reason


def test_a_large_table_is_checked_by_its_listed_cells(monkeypatch):
    honest = FixedSolution.moments
    monkeypatch.setattr(FixedSolution, "moments", lambda *given: honest(*given) * [[1], [1.5]])
    assert bs.verify(bs.as_counts(TWELVE, 10**6), 1e-5, draws=1000).verdict == "disagrees"


def test_a_family_with_no_model_is_never_confirmed():
    with pytest.raises(bs.InputError):
        bs.verify(GROUPS, "complete-pooling")
    assert set(FAMILIES) - set(KINDS) == {"complete-pooling", "pooled-uniform-base"}
