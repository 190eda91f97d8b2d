"""Containers and priors in, and clear errors for bad ones."""

import json
from collections import Counter

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import grouped_counts
from distributed import Client
from pytest import approx
from scipy import sparse

import bayes_smooth as bs

TABLE = np.array([[3, 0, 1], [0, 2, 5]])
FRAME = pd.DataFrame(TABLE, ["g", "h"], ["a", "b", "c"])


@pytest.mark.parametrize(
    "data",
    [
        TABLE.tolist(),
        TABLE.astype(np.uint8),
        TABLE.astype(float),
        sparse.csc_matrix(TABLE),
        sparse.coo_array(([1, 2, 1, 2, 5], ([0, 0, 0, 1, 1], [0, 0, 2, 1, 2]))),
        FRAME,
        FRAME.astype("Int64"),
        FRAME.astype(pd.SparseDtype(int, 0)),
        xr.DataArray(TABLE.T, dims=["category", "group"]),
        {"g": {"a": 3, "b": 0, "c": 1}, "h": Counter(c=5, b=2)},
    ],
)
def test_every_container_gives_the_same_table(data):
    assert bs.fit(data).mean.values == approx((TABLE + 1) / [[7], [10]])


def test_input_is_not_shared_or_changed():
    table = sparse.csr_array(TABLE)
    posterior = bs.fit(table)
    table.data[:] = 0
    assert posterior.mean[0, 0].item() == approx(4 / 7)


@pytest.mark.parametrize(
    ("counts", "prior", "message"),
    [
        ({"a": 1, "b": -2}, 1, "'b'.*negative"),
        (FRAME.replace(5, np.nan), 1, "'c' in group 'h' is missing"),
        ([1, None], 1, "'1' is missing"),
        ([1, np.inf], 1, "infinite"),
        ([1, "two"], 1, "'1' is not a number"),
        ([0.25, 0.75], 1, "proportions"),
        ([], 1, "empty"),
        ([5], 1, "one category"),
        ([[1, 2], [3]], 1, "differ in length"),
        ([10**30, 1], 1, "limit"),
        ("counts.csv", 1, "read_counts"),
        (pd.Series([1, 2], ["a", "a"]), 1, "repeated: 'a'"),
        ([1, 2], -1, "negative"),
        ([1, 2], np.nan, "must be a number"),
        ([1, 2], "jefreys", "unknown prior"),
        ([1, 2], "hierarchical:mean=1", "wrong setting"),
        ([1, 2], [1, 2, 3], "3 values for 2"),
        ([1, 2], [1, -1], "positive"),
        ({"a": 1, "b": 2}, {"a": 1, "c": 1}, "it lacks 'b'; the counts lack 'c'"),
        ([0, 0], 0, "no observations"),
        ([1, 2], "pooled", "two or more"),
    ],
)
def test_bad_input(counts, prior, message):
    with pytest.raises(bs.InputError, match=message):
        bs.fit(counts, prior)


def test_declaring_categories_by_label():
    assert bs.fit(bs.as_counts({"b": 2}, ["a", "b", "c"])).mean.sel(category="b") == approx(0.6)
    with pytest.raises(bs.InputError, match="lack 'z'"):
        bs.as_counts({"z": 2}, ["a", "b"])


@pytest.mark.parametrize("verb", [bs.fit, bs.compare, bs.tune, bs.sensitivity, bs.check, bs.risk])
@pytest.mark.parametrize("counts", [FRAME, [0, 0], [1, 0], {"<b>": 3, "x": 1}, [[0, 0], [4, 0]]])
def test_results_display_and_export(verb, counts):
    result = verb(counts)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["summary"] == result.summary
    assert "nan" not in result.summary.replace("maintenance", "")
    assert result.summary in repr(result)
    assert "<b>" not in result._repr_html_()
    with pytest.raises(AttributeError):
        result.anything = 1


def test_a_large_sparse_table_stays_sparse():
    rng = np.random.default_rng(0)
    cells = rng.integers(20_000, size=100_000), rng.zipf(1.3, 100_000) % 10**6
    counts = bs.as_counts(sparse.coo_array((np.ones(100_000), cells), (20_000, 10**6)))
    assert len(bs.fit(counts, "hierarchical").group_frame()) == 20_000
    assert bs.compare(counts, ["laplace", "hierarchical"], unit="group").best == "hierarchical"
    assert bs.tune(counts, "kfold").alpha < 1e-3
    assert bs.sensitivity(counts, priors=[1, 0.5]).verdict == "sensitive"
    assert bs.check(counts).flagged


@pytest.mark.slow
def test_tune_and_compare_on_a_dask_cluster():
    table = grouped_counts(60, 8, 30, 10)
    chunked = xr.DataArray(da.from_array(table, (7, 3)), dims=["group", "category"])
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with Client(**settings):
        counts = bs.as_counts(chunked)
        for base in (None, "learned"):
            assert bs.tune(counts, base=base).strength == approx(bs.tune(table, base=base).strength)
        for unit in ("observation", "group"):
            ours, wanted = (
                bs.compare(c, unit=unit).to_frame()["elpd_loo"] for c in (counts, table)
            )
            assert ours.values == approx(wanted.values, rel=1e-6)
        assert "matrix" not in vars(counts)
        with pytest.raises(bs.InputError, match="negative"):
            bs.tune(-chunked)


def test_labels_are_never_matched_by_position():
    rows = {
        name: pd.Series(list(text)).value_counts() for name, text in (("g", "aaab"), ("h", "bbba"))
    }
    assert bs.fit(rows).mean.sel(category="a").values == approx([2 / 3, 1 / 3])
    assert bs.fit(list(rows.values())).mean.sel(category="a").values == approx([2 / 3, 1 / 3])
    declared = bs.as_counts({"c": 5, "a": 1}, ["a", "b", "c"])
    assert bs.fit(declared, [10, 3, 1]).mean.sel(category="a") == approx(11 / 20)
    pairs = {("a", "b"): 3, ("a", "c"): 1}
    assert bs.fit(pairs, pairs).mean.values == approx([0.75, 0.25])
