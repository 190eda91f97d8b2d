"""Impossible cells, and groups that were never seen."""

import json

import numpy as np
import pytest
from conftest import undefined_figures
from pytest import approx
from scipy import special, stats
from typer.testing import CliRunner

import bayes_smooth as bs
from bayes_smooth.cli.verbs import app

P = bs.priors
STATES = ["well", "ill", "dead"]
MOVES = {"well": {"well": 80, "ill": 15, "dead": 0}, "ill": {"ill": 20, "dead": 9}}
BARRED = [("dead", "well"), ("dead", "ill"), ("ill", "well")]
CHAIN = bs.as_counts(MOVES, groups=STATES, impossible=BARRED)
PRIORS = {
    "fixed": "jeffreys",
    "mixture": P.robust(P.historical({"well": 9, "ill": 5, "dead": 1})),
    "hierarchical": "hierarchical",
}


def log_evidence(alpha):
    """Of the two groups with observations, each over its possible cells."""
    return sum(
        stats.dirichlet_multinomial.logpmf(x, np.multiply.outer(alpha, np.ones(len(x))), sum(x))
        for x in ([80, 15, 0], [20, 9])
    )


@pytest.mark.parametrize("prior", PRIORS.values(), ids=PRIORS)
def test_impossible_cells_get_nothing(prior, tmp_path):
    posterior = bs.fit(CHAIN, prior)
    for values in (
        posterior.mean,
        posterior.sd,
        posterior.interval().max("bound"),
        posterior.draws().max("draw"),
    ):
        assert (values.values[CHAIN.impossible] == 0).all()
    assert posterior.mean.sum("category").values == approx(1)
    assert posterior.mean.values[2, 2] == approx(1)
    assert posterior.unseen_mass.values[:2] == approx([posterior.mean.values[0, 2], 0])
    assert (posterior.mean_log.values[CHAIN.impossible] == -np.inf).all()
    assert np.isfinite(posterior.predictive(5)["seen"]).all()
    assert posterior.to_datatree(5).prior["theta"].values[..., CHAIN.impossible].max() == 0
    bs.save(posterior, tmp_path / "fit.nc")
    assert bs.load(tmp_path / "fit.nc").to_dict() == posterior.to_dict()


def test_they_take_no_pseudocount():
    posterior = bs.fit(CHAIN, "jeffreys")
    assert posterior.mean.values[1] == approx([0, 20.5 / 30, 9.5 / 30])
    assert posterior.log_evidence_counts == approx(log_evidence(0.5))
    alphas = np.exp(np.linspace(-4, 2, 3000))
    assert bs.tune(CHAIN).alpha == approx(alphas[log_evidence(alphas).argmax()], rel=2e-3)
    assert bs.tune(CHAIN, "loo").add_one_score == approx(bs.fit(CHAIN, 1).elpd_loo)
    result = bs.sensitivity(CHAIN, "dead[ill] > 0.2", 0.92)
    (alpha,) = result.tipping_alphas
    assert stats.beta.sf(0.2, 9 + alpha, 20 + alpha) == approx(0.92)
    assert result.path("well", "ill")["upper"].max() == 0
    assert result.worst_case()["greatest"][3] == 0
    factor = bs.bayes_factor(CHAIN, priors=0.5).table["log_bayes_factor"].item()
    assert factor == approx(posterior.log_evidence + 95 * np.log(3) + 29 * np.log(2))


def test_a_shared_alpha_against_a_plain_grid():
    log_alpha = np.linspace(-14, 10, 2000)
    alpha = np.exp(log_alpha)
    joint = log_evidence(alpha) + stats.norm.logpdf(log_alpha, -np.log(3) / 2, 2)
    weight, posterior = special.softmax(joint), bs.fit(CHAIN, "hierarchical")
    assert posterior.mean.values[1, 2] == approx(weight @ ((9 + alpha) / (29 + 2 * alpha)))
    assert posterior.alpha_posterior.mean == approx(weight @ alpha)
    by_group = bs.compare(CHAIN, ["hierarchical"], unit="group").table["elpd_loo"].item()
    alone = [bs.fit(CHAIN.take(np.array([row])), "hierarchical").log_evidence for row in (0, 1)]
    assert by_group == approx(2 * posterior.log_evidence - sum(alone))


def test_a_zero_in_the_base_means_the_same():
    for prior in (P.informative([3, 0, 1], 4), P.hierarchical(base=[3, 0, 1]), P.robust([3, 0, 1])):
        assert bs.fit([5, 0, 2], prior).mean.values[1] == 0
        assert bs.effect([5, 0, 2], "0", [prior, 1]).table["mean"][1] == approx(6 / 9)
    with pytest.raises(bs.InputError, match="declared impossible, but has a count of 4"):
        bs.fit([5, 4, 2], [3, 0, 1])


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (lambda: bs.as_counts(MOVES, impossible=[("ill", "dead")]), "'dead' in 'ill' is declared"),
        (
            lambda: bs.as_counts(MOVES, groups=STATES, impossible=[("dead", s) for s in STATES]),
            "every",
        ),
        (lambda: bs.as_counts(MOVES, impossible=[("dead", "well")]), "lack the impossible cell's"),
        (lambda: bs.as_counts(MOVES, groups=["well"]), "lack 'ill'"),
        (lambda: bs.fit(CHAIN, "pooled"), "cannot leave out"),
        (lambda: bs.as_counts(MOVES, impossible=("ill", "well")), "as a list"),
        (lambda: bs.as_counts(MOVES, groups=3), "every group's label"),
        (lambda: bs.analyse([5, 0, 2], [[3, 0, 1]], primary=1), "the primary one too"),
        (lambda: bs.smooth(CHAIN), "declared impossible"),
        (lambda: bs.contrast(CHAIN, "well", "ill"), "declared impossible"),
        (lambda: bs.effect(CHAIN, "well[ill]"), "fix at 0 or 1"),
        (lambda: bs.effect(CHAIN, "kl(well, ill)"), "declared impossible"),
    ],
)
def test_what_is_refused(run, cause):
    with pytest.raises(bs.InputError, match=cause):
        run()


@pytest.mark.parametrize("prior", PRIORS.values(), ids=PRIORS)
def test_pymc_confirms_the_possible_cells(prior):
    result = bs.verify(CHAIN, prior, claims="dead[ill] > 0.25", effects="entropy[well]")
    assert result.verdict == "agrees"
    assert {"“dead[ill] > 0.25”", "“entropy[well]”"} < set(result.table["category"])


def test_pymc_notices_a_pseudocount_on_an_impossible_cell():
    counts = bs.as_counts([[2, 1, 0, 0], [0, 1, 0, 3]], impossible=[(0, 2), (0, 3)])
    wrong = bs.fit(counts.matrix).to_datatree(log_likelihood=False)
    assert bs.verify(counts, trace=wrong).verdict == "disagrees"


@pytest.mark.slow
def test_a_report(tmp_path):
    analysis = bs.report(
        CHAIN, tmp_path / "r.html", [PRIORS["mixture"]], effects="mi", sample=False
    )
    page = (tmp_path / "r.html").read_text()
    assert not undefined_figures(page)
    assert "3 cells were declared impossible" in page
    assert not analysis.check.flagged


def test_pairs_of_states_give_a_square_matrix(write):
    path = write("from,to\nwell,well\nwell,ill\nnew,well\nill,dead\n")
    options = "--shape observations --group from --category to --groups categories --format json"
    barred = "--impossible new --impossible dead:well --impossible dead:ill"
    line = ["fit", str(path), *options.split(), *barred.split()]
    rows = json.loads(CliRunner().invoke(app, line, catch_exceptions=False).stdout)["table"]
    means = {(row["group"], row["category"]): row["mean"] for row in rows}
    assert (len(means), means["dead", "dead"], means["well", "new"]) == (16, 1, 0)
    assert means["well", "dead"] == approx(1 / 5)
