"""The user's own draws, as PyMC, Stan and NumPyro lay them out."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import command

import bayes_smooth as bs

X = {"a": 18, "b": 11, "c": 7, "d": 0}
GROUPS = pd.DataFrame([[14, 6, 3], [5, 9, 4], [2, 2, 8]], list("ghi"), list("abc"))


def drawn(x=(18, 11, 7, 0), alpha=0.5, size=(4, 1000)):
    return np.random.default_rng(2).dirichlet(np.add(x, alpha), size)


def tree(values, dims=("theta_dim_0",), name="theta", diverging=None, **coords):
    groups = {"posterior": xr.Dataset({name: (("chain", "draw", *dims), values)}, coords)}
    if diverging is not None:
        groups["sample_stats"] = xr.Dataset({"diverging": (("chain", "draw"), diverging)})
    return xr.DataTree.from_dict(groups)


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: tree(drawn()), id="no labels"),
        pytest.param(lambda: tree(drawn(), theta_dim_0=[1, 2, 3, 4]), id="numbered from 1"),
        pytest.param(lambda: tree(drawn()[..., ::-1], ["k"], k=list("dcba")), id="another order"),
        pytest.param(lambda: tree(drawn(), name="p"), id="another name"),
        pytest.param(lambda: tree(drawn().astype("float32")), id="single precision"),
        pytest.param(lambda: tree(drawn(size=(1, 3001))), id="one chain"),
        pytest.param(lambda: tree(drawn()).posterior["theta"], id="theta alone"),
        pytest.param(lambda: tree(drawn()).posterior, id="the posterior alone"),
    ],
)
def test_right_draws_agree_under_their_own_prior_alone(make):
    assert bs.verify(X, "jeffreys", trace=make()).verdict == "agrees"
    assert bs.verify(X, "laplace", trace=make()).verdict == "disagrees"


def test_groups_align_by_label_in_either_order():
    theta = np.stack([drawn(row) for row in GROUPS.to_numpy()], axis=-1)[..., ::-1]
    trace = tree(theta, ["kind", "site"], kind=list("abc"), site=list("ihg"))
    result = bs.verify(GROUPS, "jeffreys", trace=trace, claims="a[g] > a[h]")
    assert result.summary.startswith("The trace agrees")
    mislabelled = tree(theta, ["kind", "site"], kind=list("abc"), site=list("ghi"))
    assert bs.verify(GROUPS, "jeffreys", trace=mislabelled).verdict == "disagrees"


@pytest.mark.parametrize("dim", ["category", "face"])
def test_whole_numbers_can_be_labels(dim):
    trace = tree(drawn(), [dim], **{dim: range(1, 5)})
    assert bs.verify({3: 7, 1: 18, 4: 0, 2: 11}, "jeffreys", trace=trace).verdict == "agrees"


def test_numbers_that_may_be_labels_or_positions():
    counts = {2: 18, 0: 11, 3: 7, 1: 0}
    assert (
        bs.verify(counts, "jeffreys", trace=tree(drawn(), theta_dim_0=range(4))).verdict == "agrees"
    )
    with pytest.raises(bs.InputError, match="positions or the counts' labels"):
        bs.verify(counts, "jeffreys", trace=tree(drawn(), ["face"], face=range(4)))


def test_draws_that_all_underflow_are_inconclusive():
    result = bs.verify([18, 0], 0.01, trace=tree(drawn((18, 0), 0.01)))
    assert (result.verdict, "underflows in every cell" in result.summary) == ("inconclusive", True)


def test_draws_that_underflow_are_not_held_against_their_logs():
    result = bs.verify(X, 0.001, trace=tree(drawn(alpha=0.001)))
    assert result.verdict == "agrees"
    assert "1 cell whose θ underflows" in result.summary
    never_drawn = np.pad(drawn((18, 11, 7), 0.1), [(0, 0), (0, 0), (0, 1)])
    assert bs.verify(X, 0.1, trace=tree(never_drawn)).verdict != "agrees"


def test_a_run_that_mixed_badly_never_passes():
    diverging = np.arange(4000).reshape(4, -1) == 7
    stuck = np.repeat(drawn()[:, :10], 100, axis=1)
    for trace in (tree(drawn(), diverging=diverging), tree(stuck)):
        result = bs.verify(X, "jeffreys", trace=trace)
        assert result.verdict == "inconclusive"
        assert result.summary.startswith("The trace cannot be relied on")


def test_right_draws_seldom_raise_an_alarm():
    rng, verdicts = np.random.default_rng(1), []
    for _ in range(25):
        x, alpha = rng.poisson(rng.gamma(0.3, 30, rng.integers(2, 20))), 10 ** rng.uniform(-1, 1)
        verdicts.append(bs.verify(x, alpha, trace=tree(rng.dirichlet(x + alpha, (4, 500)))).verdict)
    assert verdicts.count("agrees") >= 24


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tree(drawn()[..., :3]), r"shape \(3,\), and the counts \(4,\)"),
        (lambda: tree(2 * drawn()), "add up to 1"),
        (lambda: tree(np.where(drawn() > 0.7, np.nan, drawn())), "interrupted"),
        (lambda: tree(drawn(), ["k"], k=list("abcx")), "lacks the.*d"),
        (lambda: tree(drawn(), ["k"], k=list("abcc")), "repeats"),
        (lambda: tree(np.log(drawn()), name="eta"), "name it theta"),
        (lambda: tree(drawn()[:, :2]), "2 draws"),
        (lambda: tree(drawn()[:0]), "no chains"),
        (lambda: xr.DataTree(), "no posterior"),
        (lambda: drawn(), "ArviZ tree"),
        (lambda: __file__, "not a NetCDF file"),
        (lambda: "absent.nc", "cannot read"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(bs.InputError, match=message):
        bs.verify(X, "jeffreys", trace=make())


def test_the_command_takes_a_file(write, tmp_path):
    counts, path = write("k,count\na,18\nb,11\nc,7\nd,0\n"), tmp_path / "trace.nc"
    tree(drawn()).to_netcdf(path)
    saved = tmp_path / "saved.nc"
    assert command("verify", counts, "--trace", path, "--save", saved).returncode == 1
    assert bs.load(saved).summary.startswith("The trace disagrees")
    assert command("verify", counts, "--trace", path, "--save", path).returncode == 2
