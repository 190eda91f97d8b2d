import numpy as np
import pandas as pd
import pytest
from conftest import TWELVE, zipf_counts
from pytest import approx
from scipy import stats

import bayes_smooth as bs

ABC = {"a": 9, "b": 2, "c": 4}
GROUPS = pd.DataFrame([[14, 6], [6, 13]], ["treated", "control"], ["well", "ill"])


def chance(counts, claim, alpha=0.5):
    return bs.sensitivity(counts, claim, priors={"p": alpha, "q": 1}).claims[0].probabilities["p"]


def test_the_tipping_point():
    result = bs.sensitivity(ABC, claim="a > b", prob=0.95)
    assert result.tipping_alphas == approx([4.194583], abs=1e-6)
    assert "holds for every α below 4.19" in result.summary
    assert bs.sensitivity(ABC, "b < a", 0.5).tipping_alphas == []


def test_a_far_tipping_point_is_found():
    (alpha,) = bs.sensitivity([900_000, 100_000], "0 > 1").tipping_alphas
    assert stats.norm.cdf(800_000 / np.sqrt(10**6 + 2 * alpha)) == approx(0.95, abs=1e-6)


def test_each_kind_of_claim():
    assert chance(ABC, "a > 0.4") == approx(stats.beta.sf(0.4, 9.5, 7))
    assert chance(ABC, "20% > b") == approx(stats.beta.cdf(0.2, 2.5, 14))
    assert chance(TWELVE, "unseen < 0.05") == approx(stats.beta.cdf(0.05, 2, 52))
    wanted = stats.beta(14.5, 6.5).expect(stats.beta(6.5, 13.5).cdf)
    assert chance(GROUPS, "well[treated] > well[control]") == approx(wanted)
    assert chance(GROUPS, "treated > control") == approx(wanted)
    odd = {"ACA>AAA": 9, "two words": 2, "0.5": 4}
    assert chance(odd, "'ACA>AAA' > two words") == approx(chance(ABC, "a > b"))
    assert chance(odd, 'two words < "0.5"') == approx(chance(ABC, "b < c"))


def test_the_tipping_point_along_the_pooled_strength():
    result = bs.sensitivity(GROUPS, "treated > control")
    (strength,) = result.tipping_strengths
    base = bs.fit(GROUPS, "pooled").to_datatree(500).posterior["base"].values.reshape(-1, 2)
    rng, alpha = np.random.default_rng(0), strength * np.repeat(base, 50, axis=0)
    treated, control = (rng.beta(*(alpha + x).T) for x in GROUPS.to_numpy())
    assert (treated > control).mean() == approx(0.95, abs=0.005)
    assert "With the groups pooled, it holds for every strength below" in result.summary
    assert bs.sensitivity(GROUPS, "treated > control", priors=[1, 2]).tipping_strengths == []


def test_claims_about_the_entropy():
    theta = stats.dirichlet([10, 3, 5]).rvs(40_000, random_state=0)
    wanted = (stats.entropy(theta, axis=1) > 0.9).mean()
    assert chance(ABC, "entropy > 0.9", 1) == approx(wanted, abs=0.02)
    labelled = {"entropy": 9, "b": 2, "c": 4}
    assert chance(labelled, "(entropy) > 0.9", 1) == chance(ABC, "entropy > 0.9", 1)
    assert chance(labelled, "entropy > 0.4") == chance(ABC, "a > 0.4")


def test_a_function_of_the_draws_is_a_claim():
    result = bs.sensitivity(ABC, lambda theta: theta.sel(category="a") > theta.sel(category="b"))
    assert result.tipping_alphas == approx([4.19], rel=0.2)
    assert "approximate" in result.summary


@pytest.mark.parametrize(
    "claim",
    [
        "a",
        "a > z",
        "a > a",
        "a > 2",
        "0.1 > 0.2",
        "a[g] > b",
        "unseen < 0.1",
        "__import__('os') > b",
    ],
)
def test_bad_claims(claim):
    with pytest.raises(bs.InputError):
        bs.sensitivity(ABC, claim)


def test_paths_are_the_fits_at_each_alpha():
    path = bs.sensitivity(TWELVE).path().isel(alpha=90)
    posterior = bs.fit(TWELVE, path["alpha"].item())
    assert path["mean"].values == approx(posterior.mean.values)
    assert path["upper"].values == approx(posterior.interval().sel(bound="upper").values)
    along = bs.sensitivity(ABC, base={"c": 2, "a": 1, "b": 1}).path("c").isel(alpha=50, category=0)
    assert along["mean"].item() == approx(
        (4 + along["strength"].item() / 2) / (15 + along["strength"].item())
    )


def test_no_prior_of_that_strength_leaves_the_worst_case():
    result = bs.sensitivity(ABC, ["a > b", "c < 0.4"], worst_strength=3)
    alpha = 3 * np.random.default_rng(0).dirichlet([0.1] * 3, 3000) + [9, 2, 4]
    chances = (
        stats.beta.cdf(0.5, alpha[:, 1], alpha[:, 0]),
        stats.beta.cdf(0.4, alpha[:, 2], 18 - alpha[:, 2]),
    )
    for claim, values in zip(result.claims, chances, strict=True):
        assert claim.worst_case == approx((values.min(), values.max()), abs=1e-6)
    bounds = result.worst_case()
    assert bounds["least"].values == approx(alpha.min(axis=0) / 18)
    assert bounds["greatest"].values == approx(alpha.max(axis=0) / 18)


def test_distances():
    row = bs.sensitivity([3, 1], priors=[1, 5]).distances.iloc[0]
    first, second = stats.beta(4, 2), stats.beta(8, 6)
    overlap = stats.uniform.expect(lambda t: np.sqrt(first.pdf(t) * second.pdf(t)))
    assert row["hellinger"] == approx(np.sqrt(1 - overlap))
    assert row["total_variation"] == approx(4 / 6 - 8 / 14)


def test_power_scaling_is_the_slope_of_the_scaled_posterior():
    x, step = np.array([9, 2, 4]), 1e-6
    table, before = (
        bs.sensitivity(x, priors={"p": 6, "learned": "hierarchical"}).power_scaling,
        bs.fit(x, 6),
    )
    after = bs.fit(x, 1 + 5 * 2**step).mean
    assert table["prior_scaling"]["p"] == approx(
        (abs(after - before.mean) / before.sd).max().item() / step, rel=1e-4
    )
    assert table["prior_scaling"]["learned"] > 0.05


def test_a_heavy_flat_prior_is_never_called_harmless():
    result = bs.sensitivity(zipf_counts(100_000, 1000), priors=["laplace", 0.99])
    assert result.verdict == "sensitive"
    assert bs.sensitivity(ABC, priors=[[1000] * 3, [1001] * 3]).verdict == "sensitive"
    assert "cannot see it; it holds 99%" in result.power_scaling["diagnosis"]["laplace"]


def test_plenty_of_data_is_robust():
    result = bs.sensitivity([315, 108, 101, 32])
    assert result.verdict == "robust"
    assert 0 < result.hyperprior["largest_shift"].max() < 0.2


def test_entropies_that_underflow_are_still_compared():
    claims = ["entropy[0] > entropy[1]", "entropy[0] < entropy[1]"]
    result = bs.sensitivity([[18, 0], [12, 0]], claims, priors=[0.001], points=2)
    chances = [next(iter(claim.probabilities.values())) for claim in result.claims]
    assert chances == approx([0.5, 0.5], abs=0.03)
