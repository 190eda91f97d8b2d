"""A family and a quantity from outside the package work in every verb."""

import json
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from conftest import ROOT
from pytest import approx
from scipy import stats
from typer.testing import CliRunner

import bayes_smooth as bs
from bayes_smooth import families, quantities
from bayes_smooth.cli.verbs import app
from bayes_smooth.families.registry import FAMILIES
from bayes_smooth.mcmc.model import Model
from bayes_smooth.quantities.registry import QUANTITIES

X = {"a": 14, "b": 6, "c": 3, "d": 2}
GROUPS = pd.DataFrame([[14, 6, 3], [5, 9, 4], [2, 2, 8]], list("ghi"), list("abc"))


@pytest.fixture(scope="module")
def guide():
    """The definitions in the manual's guide, registered for these tests only."""
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    names = {"__name__": __name__}
    for code in re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        exec(code, names)
    yield names
    del FAMILIES["either"], QUANTITIES["collision"]


def by_enumeration(table, alphas=(1.0, 8.0)):
    """The posterior weight of each α, and the log probability of the counts."""
    table = np.atleast_2d(table)
    likelihood = np.array(
        [
            stats.dirichlet_multinomial.pmf(
                table, [alpha] * table.shape[1], table.sum(axis=1)
            ).prod()
            for alpha in alphas
        ]
    )
    return likelihood / likelihood.sum(), np.log(likelihood.mean())


def test_the_family_is_fitted_and_scored(guide):
    x, posterior = np.array(list(X.values())), bs.fit(X, "either")
    weight, evidence = by_enumeration(x)
    parts = [stats.beta(x[0] + alpha, 25 - x[0] + 3 * alpha) for alpha in (1, 8)]
    assert posterior.log_evidence_counts == approx(evidence)
    assert posterior.mean[0].item() == approx(weight @ [part.mean() for part in parts])
    upper = posterior.interval()[0, 1].item()
    assert weight @ [part.cdf(upper) for part in parts] == approx(0.975)
    left_out = [bs.fit(x - np.eye(4, dtype=int)[j], "either").mean[j].item() for j in range(4)]
    assert bs.compare(X, ["either", 1]).table["elpd_loo"]["either"] == approx(x @ np.log(left_out))
    assert set(posterior.to_datatree(10).children) >= {"prior", "posterior"}


def test_the_family_leaves_out_groups(guide):
    table = GROUPS.to_numpy()
    without = [by_enumeration(np.delete(table, row, 0))[1] for row in range(3)]
    orderings = bs.fit(table, 1).log_evidence_counts - bs.fit(table, 1).log_evidence
    wanted = 3 * by_enumeration(table)[1] - sum(without) - orderings
    scores = bs.compare(GROUPS, ["either"], unit="group").table["elpd_loo"]
    assert scores["either"] == approx(wanted)


@pytest.mark.slow
def test_the_family_is_verified_by_its_own_model(guide, monkeypatch):
    result = bs.verify(X, "either")
    assert (result.verdict, result.form) == ("agrees", "the family's PyMC model")

    class AddOneInstead(Model):
        def declare(self, x, form):
            theta = pm.Dirichlet("theta", np.ones(x.shape), dims=self.counts.dims)
            pm.Multinomial("counts", x.sum(-1), theta, observed=x, dims=self.counts.dims)

    wrong = families.Family(
        prior=guide["Either"], solution=guide["EitherSolution"], model=AddOneInstead
    )
    monkeypatch.setitem(FAMILIES, "either", wrong)
    assert bs.verify(X, guide["Either"](light=4)).verdict == "disagrees"


def test_the_quantity_makes_claims(guide):
    theta = stats.dirichlet([15, 7, 4, 3]).rvs(40_000, random_state=0)
    wanted = ((theta**2).sum(axis=1) > 0.3).mean()
    result = bs.sensitivity(X, "collision > 0.3", prob=0.8, priors=["laplace", "either"])
    assert result.claims[0].probabilities["laplace"] == approx(wanted, abs=0.02)
    assert len(result.tipping_alphas) == 1
    assert "by simulation" in result.summary


@pytest.mark.slow
def test_a_report_on_both_is_written_saved_and_loaded(guide, tmp_path):
    claims = ["collision[g] > collision[h]", "a[g] > a[i]"]
    analysis = bs.report(GROUPS, tmp_path / "r.html", ["either"], claims=claims, sbc=20)
    assert analysis.verifications["either"].verdict == "agrees"
    page = (tmp_path / "r.html").read_text()
    assert "either (α is 1 or 8, with equal odds)" in page
    assert "collision[g] &gt; collision[h]" in page
    bs.save(analysis, tmp_path / "r.nc")
    assert bs.load(tmp_path / "r.nc").to_dict() == analysis.to_dict()


@pytest.mark.parametrize("verb", ["fit", "compare", "tune", "sensitivity", "check"])
def test_studies_can_name_both(guide, write, verb):
    study = write(
        'counts = { a = 14, b = 6, c = 3 }\nclaims = ["collision > 0.4"]\nformat = "json"\n'
        'priors = [{ kind = "either", heavy = 20 }]\n',
        "study.toml",
    )
    result = CliRunner().invoke(app, [verb, str(study)], catch_exceptions=False)
    assert verb == "tune" or "either" in json.dumps(json.loads(result.stdout))
    assert result.exit_code == 0


def test_a_quantity_with_an_exact_mean_joins_the_table_of_groups(monkeypatch):
    @dataclass(frozen=True)
    class First(quantities.GroupQuantity):
        name, heading = "first", "first_rate"
        columns = np.array([0])

        def value(self, theta):
            assert theta.values.shape[1:] == (1, 1)  # only the cell that it needs is drawn
            return theta.cell(self.row, 0)

        @classmethod
        def means(cls, solution, counts):
            return bs.Posterior(solution).mean.to_numpy()[:, 0]

    monkeypatch.setitem(QUANTITIES, "first", First)
    assert bs.fit(GROUPS).group_frame()["first_rate"][0] == approx(15 / 26)
    (claim,) = bs.sensitivity(GROUPS, "first[g] > 0.5", priors=[1, 2]).claims
    assert claim.probabilities["α = 1"] == approx(stats.beta.sf(0.5, 15, 11), abs=0.02)


def test_an_unknown_prior_never_falls_through(guide, tmp_path, monkeypatch):
    @dataclass(frozen=True)
    class Variant(bs.priors.Symmetric):
        pass

    for verb in (bs.fit, bs.verify, bs.check, bs.compare, bs.pymc_model):
        with pytest.raises(bs.InputError, match="no family is registered for Variant"):
            verb(X, Variant("variant", 1.0))
    bs.save(bs.fit(X, "either"), tmp_path / "fit.nc")
    monkeypatch.delitem(FAMILIES, "either")
    with pytest.raises(bs.InputError, match="of the kind 'either'"):
        bs.load(tmp_path / "fit.nc")


def test_nothing_above_the_registry_names_a_class_of_prior():
    classes = "|".join(name for name in bs.priors.__all__ if name[0].isupper() and name != "Prior")
    for part in ("analysis", "quantities", "reporting", "cli", "store"):
        for path in (ROOT / "bayes_smooth" / part).rglob("*.py"):
            if path.stem not in ("format_1", "uniform_base"):  # they read what version 0.1 wrote
                assert not re.findall(rf"\b({classes})\b", path.read_text()), path
