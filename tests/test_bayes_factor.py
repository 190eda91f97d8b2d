import numpy as np
import pytest
from pytest import approx
from scipy import stats

import bayes_smooth as bs

HABERMAN = [15, 11, 14, 17, 5, 11, 10, 4, 8, 10, 7, 9, 11, 3, 6, 1, 1, 4]  # Haberman (1978)
DOLLS = [[50, 21], [48, 41]]  # Hraba and Grant (1970)


def factors(result):
    return np.exp(result.to_frame()["log_bayes_factor"]).tolist()


def test_habermans_counts_against_uniformity():
    result = bs.bayes_factor(HABERMAN, priors=["laplace", "jeffreys"])
    laplace, jeffreys = factors(result)
    assert laplace == approx(27.10625058637, rel=1e-11)  # JASP's
    assert jeffreys == approx(0.2260206, abs=1e-7)
    assert result.tipping_alphas == approx([0.6031077], abs=1e-7)
    assert result.verdict == "sensitive"
    assert "27.1 against under laplace and 4.42 in favour under jeffreys" in result.summary
    assert "against the null for every α above 0.603" in result.summary


def test_groups_against_their_being_the_same():
    result = bs.bayes_factor(DOLLS, "same", 1)
    assert factors(result) == approx([1.814855738], abs=1e-9)  # R's BayesFactor
    assert factors(bs.bayes_factor(DOLLS, "same", result.tipping_alphas)) == approx([1, 1])
    assert np.isfinite(factors(bs.bayes_factor(DOLLS, "same", ["pooled", "hierarchical"]))).all()


def test_given_rates_against_scipy():
    x, rates = [[315, 108, 101], [30, 12, 7]], np.array([9, 3, 3])
    counts = {group: dict(zip("abc", row, strict=True)) for group, row in enumerate(x)}
    result = bs.bayes_factor(counts, {"c": 3, "b": 3, "a": 9}, [2], base=rates)

    def wanted(alpha):
        alternative = stats.dirichlet_multinomial.logpmf(x, alpha, np.sum(x, axis=1))
        return (alternative - stats.multinomial.logpmf(x, np.sum(x, axis=1), rates / 15)).sum()

    assert result.to_frame()["log_bayes_factor"].item() == approx(wanted([2, 2, 2]))
    alpha, on_path = result.curve.iloc[70]
    assert on_path == approx(wanted(alpha * rates / 5))
    assert "No strength turns it against the null" in result.summary


def test_counts_that_say_nothing_and_counts_that_say_much():
    for x in ([1, 0, 0], [0, 0]):
        result = bs.bayes_factor(x)
        assert (set(result.to_frame()["favours"]), result.tipping_alphas) == ({"neither"}, ())
    assert "10^" in bs.bayes_factor([10**9, 10**6]).summary
    assert bs.bayes_factor([10**12] * 3).tipping_alphas == ()


@pytest.mark.parametrize(
    ("null", "prior"), [("equal", 1), ("same", 1), ([1, 0], 1), ([1, 2, 3], 1), ("uniform", 0)]
)
def test_bad_nulls_and_improper_priors(null, prior):
    with pytest.raises(bs.InputError):
        bs.bayes_factor([3, 1], null, prior)
