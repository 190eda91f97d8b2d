"""Contrasts against `effect`, plain simulation and known truths."""

import numpy as np
import pandas as pd
import pytest
from conftest import zipf_counts
from pytest import approx
from scipy import stats

import bayes_smooth as bs
from bayes_smooth.data.spread import pearson

TWO = pd.DataFrame([[40, 9, 3, 0, 120], [2, 48, 0, 0, 30]], ["g", "h"], list("abcde"))
EFFECTS = {
    "difference": "{0}[g] - {0}[h]",
    "log-ratio": "log({0}[g] / {0}[h])",
    "log-odds-ratio": "logit({0}[g]) - logit({0}[h])",
}


def samples(rng, sizes, d=150, spread=0.8, fold=1):
    """Counts whose rates vary log-normally between samples, which is not the model's own form."""
    rates = fold * rng.lognormal(0, spread, (len(sizes), d)) / np.arange(5, d + 5)
    return rng.multinomial(sizes, rates / rates.sum(axis=1, keepdims=True))


def halves(table, n_first, **settings):
    return bs.contrast(table, range(n_first), range(n_first, len(table)), **settings)


@pytest.mark.parametrize("prior", ["jeffreys", "hierarchical", [1, 2, 3, 0.1, 1]])
@pytest.mark.parametrize("scale", EFFECTS)
def test_each_category_is_its_effect(scale, prior):
    table = bs.contrast(TWO, "g", "h", scale, prior).to_frame()[1:4]
    effects = bs.effect(TWO, [EFFECTS[scale].format(name) for name in "bcd"], [prior]).to_frame()
    columns = ["mean", "lower", "upper"]
    assert table[columns].values == approx(effects[columns].values, rel=1e-4, abs=1e-6)


def test_rare_categories_take_a_shortcut_that_changes_nothing():
    x = np.array([[0, 3, 40, 10**6], [2, 1, 90, 2 * 10**6]])
    table = bs.contrast(x, 0, 1, prior=0.5).to_frame()[:3]
    effects = bs.effect(x, [f"log({j}[0] / {j}[1])" for j in range(3)], 0.5).to_frame()
    assert table[["lower", "upper"]].values == approx(effects[["lower", "upper"]].values, abs=2e-5)


@pytest.mark.parametrize("d", [2, 5, 300])
def test_centred_log_ratios_against_draws(d):
    x, rng = np.array([zipf_counts(d, n, n) for n in (12, 200)]), np.random.default_rng(0)
    first, second = (np.log(rng.dirichlet(row + 0.5, 20_000)) for row in x)
    gaps = first - second - (first - second).mean(axis=1, keepdims=True)
    table = bs.contrast(x, 0, 1, "clr").to_frame()
    assert np.abs((table["mean"] - gaps.mean(axis=0)) / gaps.std(axis=0)).max() < 0.03
    assert (gaps < table["lower"].values).mean(axis=0) == approx(0.025, abs=0.005)
    assert (gaps > 0).mean(axis=0) == approx(table["probability"].values, abs=0.015)


def test_a_pooled_prior_against_its_own_draws():
    theta = bs.fit(TWO, "pooled").draws(20_000).values
    result = bs.contrast(TWO, "g", "h", prior="pooled")
    wanted = (theta[:, 0] > theta[:, 1]).mean(axis=0)
    assert result.table["probability"].values[[0, 1, 2, 4]] == approx(
        wanted[[0, 1, 2, 4]], abs=0.02
    )
    assert result.table["mean"].isna().tolist() == [False, False, False, True, False]
    assert "approximate" in result.summary


def test_the_flag_is_what_other_pseudocounts_give():
    x = np.array([zipf_counts(200, 400, 1), zipf_counts(200, 900, 2, 0.9)])
    result = bs.contrast(x, 0, 1, prior=0.5)
    calls = [bs.contrast(x, 0, 1, prior=alpha).table["call"] for alpha in (0.1, 0.3, 0.5, 1)]
    is_same = (np.array(calls) == calls[0].to_numpy()).all(axis=0)
    assert result.table["robust"].tolist() == is_same.tolist()
    assert f"the pseudocount decides {(~is_same).sum()} calls" in result.summary


def test_the_default_finds_nothing_in_the_mere_size_of_a_group():
    x = [zipf_counts(20_000, n, n) for n in (2000, 200_000)]
    assert bs.contrast(x, 0, 1).table["call"][:10].eq("unclear").sum() >= 8
    assert bs.contrast(x, 0, 1, prior="jeffreys").table["call"][:10].eq("lower").all()


def test_unequal_depths_make_no_discoveries_in_centred_log_ratios():
    pairs = [[zipf_counts(200, n, seed + n, 1.3) for n in (3000, 60_000)] for seed in range(20)]
    assert sum(bs.contrast(pair, 0, 1, "clr").n_discoveries > 0 for pair in pairs) <= 1


def test_q_values_are_close_to_those_of_fishers_test():
    x = np.array([[30, 12, 25, 0, 400], [10, 30, 24, 14, 500]])
    tables = [np.column_stack([column, x.sum(axis=1) - column]) for column in x.T]
    wanted = stats.false_discovery_control([stats.fisher_exact(each).pvalue for each in tables])
    assert np.log(bs.contrast(x, 0, 1).table["q_value"]).values == approx(np.log(wanted), abs=0.7)


@pytest.mark.parametrize("scale", ["log-ratio", "clr"])
@pytest.mark.parametrize("sizes", [[3000] * 8, [500] * 10 + [5000, 20_000] * 10, [2000] * 60])
def test_replicates_of_one_condition_are_not_called(sizes, scale):
    rng = np.random.default_rng(0)
    results = [halves(samples(rng, sizes), len(sizes) // 3 + 2, scale=scale) for _ in range(8)]
    assert np.mean([result.n_calls for result in results]) < 0.08 * 150
    assert sum(result.n_discoveries > 0 for result in results) <= 2


def test_sums_of_those_replicates_would_be():
    table = samples(np.random.default_rng(0), [20_000] * 20)
    assert bs.contrast([table[:10].sum(axis=0), table[10:].sum(axis=0)], 0, 1).n_calls > 0.4 * 150


def test_a_planted_change_is_found_covered_and_seldom_invented():
    rng, is_planted = np.random.default_rng(0), np.arange(150) % 10 == 9
    fold = np.where(is_planted, 4.0, 1)
    rates = 1 / np.arange(5, 155)
    truth = np.log(fold * rates.sum() / (fold @ rates))
    found, by_welch, covered, false_shares = [], [], [], []
    for _ in range(10):
        table = np.vstack([samples(rng, [1000] * 6, fold=fold), samples(rng, [1000] * 6)])
        result = halves(table, 6).table
        logs = np.log(table + 0.5)
        centred = logs - logs.mean(axis=1, keepdims=True)
        by_welch.append(stats.ttest_ind(centred[:6], centred[6:], equal_var=False).pvalue < 0.05)
        found.append(result["call"] == "higher")
        covered.append((result["lower"] < truth) & (truth < result["upper"]))
        discovered = halves(table, 6, scale="clr").table["discovery"]
        false_shares.append((discovered & ~is_planted).sum() / max(discovered.sum(), 1))
    assert np.mean(found, axis=0)[is_planted].mean() >= np.mean(by_welch, axis=0)[is_planted].mean()
    assert np.mean(covered) > 0.92
    assert np.mean(false_shares) < 0.08


def test_order_means_nothing_and_empty_samples_change_nothing():
    table = samples(np.random.default_rng(0), [900] * 7, d=30)
    wanted = halves(table, 3).to_frame()
    padded = np.vstack([table, np.zeros(30, dtype=int)])[:, ::-1]
    found = bs.contrast(padded, [6, 4, 5, 3], [2, 7, 0, 1]).to_frame()[::-1]
    assert -found["upper"].values == approx(wanted["lower"].values, abs=1e-4)
    assert found["q_value"].values == approx(wanted["q_value"].values)


@pytest.mark.parametrize("scale", [*EFFECTS, "clr"])
@pytest.mark.parametrize(
    "table",
    [
        [[1, 0], [1, 0], [0, 1], [0, 1]],
        [[5, 0], [7, 0], [3, 0]],
        [[10**12, 1], [1, 10**12], [0, 1]],
    ],
)
def test_degenerate_tables_give_figures(table, scale):
    result = halves(table, 2, scale=scale).to_frame()
    assert not result.isna().any(axis=None)
    assert (result["lower"] < result["upper"]).all()


@pytest.mark.parametrize(
    ("first", "second", "settings"),
    [
        ("g", "g", {}),
        ("g", "x", {}),
        ([], "h", {}),
        ("g", "h", {"scale": "ratio"}),
        ("g", "h", {"prior": 0}),
        ("g", "h", {"alphas": (0, 1)}),
    ],
)
def test_bad_contrasts(first, second, settings):
    with pytest.raises(bs.InputError):
        bs.contrast(TWO, first, second, **settings)


# Replicates in files

CONDITIONS = ["A", "B"] * 4
SAMPLES = pd.DataFrame(
    samples(np.random.default_rng(0), [3000] * 8, d=4),
    pd.Index([f"s{i}" for i in range(8)], name="sample"),
    ["oak", "ash", "elm", "yew"],
)
LABELLED = SAMPLES.assign(site=CONDITIONS)
LAYOUTS = {
    "repeated rows": (LABELLED.set_index("site").to_csv(), {}),
    "--group": (LABELLED.to_csv(), {"group": "site"}),
    "a column": (LABELLED.to_csv(), {"conditions": "site"}),
    "a column alone": (LABELLED.set_index("site").to_csv(), {"conditions": "site"}),
    "long": (
        LABELLED.reset_index()
        .assign(sample=np.repeat(list("pqrs"), 2))
        .melt(["sample", "site"], var_name="species", value_name="count")
        .to_csv(index=False),
        {"conditions": "site"},
    ),
    "repeated columns": (LABELLED.set_index("site").T.to_csv(), {"transpose": True}),
    "a total": (
        LABELLED.set_index("site").assign(Total=3000).to_csv(),
        {"categories": ["yew", "oak", "ash", "elm"]},
    ),
    "long, grouped by condition": (
        LABELLED.rename_axis("sample")
        .reset_index()
        .melt(["sample", "site"], var_name="species", value_name="count")
        .to_csv(index=False),
        {"group": "site", "category": "species", "count": "count"},
    ),
    "a file": (SAMPLES.T.to_csv(), {"transpose": True, "conditions": "labels.csv"}),
    "R's file": (SAMPLES.to_csv(), {"conditions": "r.txt:site"}),
    "samples second": (SAMPLES.to_csv(), {"conditions": "indexed.csv:site"}),
    "a file's column": (SAMPLES.to_csv(), {"conditions": "metadata.tsv:site"}),
}


@pytest.fixture
def label_files(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(LABELLED["site"][::-1].to_csv(header=False), "labels.csv")
    metadata = LABELLED[["oak", "site"]].rename_axis("#SampleID")
    write(metadata.to_csv(sep="\t") + "spare\t1\tC\n", "metadata.tsv")
    write(LABELLED[["site", "oak"]].to_csv(sep=" ", index_label=False, quoting=2), "r.txt")
    write(LABELLED["site"].reset_index().to_csv(), "indexed.csv")


@pytest.mark.parametrize(("text", "options"), LAYOUTS.values(), ids=LAYOUTS)
def test_files_keep_their_replicates(text, options, write, label_files):
    counts = bs.read_counts(write(text), **options)
    wanted = bs.contrast(SAMPLES, SAMPLES.index[::2], SAMPLES.index[1::2]).to_frame()
    found = bs.contrast(counts, "A", "B").to_frame().set_index("category").loc[SAMPLES.columns]
    pd.testing.assert_frame_equal(found.reset_index(drop=True), wanted.drop(columns="category"))
    for refused in (
        lambda: bs.sensitivity(counts, "oak[A] > oak[B]"),
        lambda: bs.effect(counts, "js(A, B)"),
        lambda: bs.bayes_factor(counts, "same"),
    ):
        with pytest.raises(bs.InputError, match=r"times as much as chance allows.*contrast"):
            refused()
    assert bs.effect(counts, "oak[A] - ash[A]", 1).verdict == "robust"


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("s0,A\ns1,B\n", "no condition is given for 's2'"),
        ("s0,A\ns0,B\n", "two conditions"),
        ("sample,site,year\ns0,A,1\n", "which of 'site' and 'year'"),
        ("oak,A\nash,B\n", "the columns of the counts"),
        ("A\nB\n", "a sample and its condition"),
    ],
)
def test_bad_files_of_conditions(labels, cause, write):
    with pytest.raises(bs.InputError, match=cause):
        bs.read_counts(write(SAMPLES.to_csv()), conditions=str(write(labels, "labels.csv")))


def test_a_long_table_never_loses_its_samples_silently(write):
    with pytest.raises(bs.InputError, match="--group, such as 'sample'"):
        bs.read_counts(
            write(LAYOUTS["long"][0]), conditions="site", category="species", count="count"
        )


def test_rows_that_vary_by_chance_alone_may_be_added_up(write):
    table = samples(np.random.default_rng(0), [40] * 8, d=60, spread=0)
    counts = bs.read_counts(write(pd.DataFrame(table, CONDITIONS).add_prefix("w").to_csv()))
    assert bs.sensitivity(counts, "w0[A] > w0[B]", priors=[1, 2]).claims


def test_the_moments_of_pearsons_statistic_are_those_of_shuffled_tables():
    drawn = stats.random_table([3, 10, 30], [1, 1, 2, 9, 30], seed=0).rvs(4000)
    expected = stats.contingency.expected_freq(drawn[0])
    statistics = ((drawn - expected) ** 2 / expected).sum(axis=(1, 2))
    statistic, mean, variance = pearson(bs.as_counts(drawn[0]).tally(by_column=True, by_total=True))
    assert statistic == approx(statistics[0])
    assert (mean, variance) == approx((statistics.mean(), statistics.var()), rel=0.06)
