"""Saved results: format 3, and the migrations from earlier ones."""

import gzip
import json

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ROOT, TWELVE, command, grouped_counts, zipf_counts
from pytest import approx
from scipy import sparse

import bayes_smooth as bs
from bayes_smooth import store

SITES = pd.DataFrame([[9, 2, 0], [1, 7, 3], [4, 4, 1]], list("ghi"), ["oak", "ash", "elm"])
ODD_LABELS = {"a/b": 4, "nul\0": 2, "\\0": 1, "汉字": 1, "": 3, "nan": 0, "7": 1}
ODD_PRIORS = {"a/b": 1, "a_b": 2, "α": "hierarchical", "": [1, 2, 3, 4, 5, 6, 7], ".\0": "perks"}
ODD_NAMES = {"a/b": 1, "": 2, ".\0": "perks"}

RESULTS = {
    "fit": lambda: bs.fit(SITES, bs.priors.hierarchical(shape=2, rate=1, base=[3, 2, 1])),
    "fit, raw": lambda: bs.fit(TWELVE, 0),
    "fit, no observations": lambda: bs.fit([0, 0]),
    "fit, pooled": lambda: bs.fit(SITES, "pooled"),
    "fit, wide": lambda: bs.fit(pd.DataFrame(grouped_counts(30, 400, 50, 9)), "pooled"),
    "fit, heavy-tailed": lambda: bs.fit(zipf_counts(300, 200), "heavy-tailed"),
    "compare": lambda: bs.compare(SITES, unit="group"),
    "compare, odd names": lambda: bs.compare(ODD_LABELS, ODD_PRIORS | {"raw": 0}),
    "tune": lambda: bs.tune(SITES, base="learned"),
    "tune, by folds": lambda: bs.tune(TWELVE, "kfold"),
    "tune, unidentified": lambda: bs.tune([1, 0]),
    "sensitivity": lambda: bs.sensitivity(SITES, ["oak[g] > oak[h]", "entropy[g] < 1"], points=9),
    "sensitivity, odd names": lambda: bs.sensitivity(ODD_LABELS, priors=ODD_PRIORS),
    "sensitivity, fixed priors": lambda: bs.sensitivity([3, 1], priors=[1, 2], base=[3, 1]),
    "check": lambda: bs.check([3, 17], "jeffreys"),
    "verify": lambda: bs.verify(ODD_LABELS, 1, {"a/b": 0.3}, draws=50, sbc=20),
    "smooth": lambda: bs.smooth([zipf_counts(50, 80, seed) for seed in (1, 2)], "pitman-yor"),
    "smooth, stand-in": lambda: bs.smooth([zipf_counts(50, 80), [0] * 50], "good-turing"),
    "smooth, pooled": lambda: bs.smooth(SITES, "pooled-pitman-yor"),
    "check, a rival wins": lambda: bs.check(zipf_counts(900, 500)),
    "effect": lambda: bs.effect(SITES, ["oak[g] / elm[g]", "best(oak)"], ODD_NAMES),
    "contrast": lambda: bs.contrast(SITES, ["g", "i"], "h", "clr"),
    "bayes_factor": lambda: bs.bayes_factor(SITES, "same", [1, "nsb"]),
    "fit, nsb": lambda: bs.fit(TWELVE, "nsb"),
    "risk": lambda: bs.risk(TWELVE),
    "coverage": lambda: bs.coverage(3, 20),
    "report": lambda: bs.analyse(
        SITES, claims="oak[g] > 0.5", contrast=("g", "h"), sample=False, note="nul\0"
    ),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_every_result_loads_back_whole(make, tmp_path):
    result = make()
    bs.save(result, tmp_path / "result.nc")
    loaded = bs.load(tmp_path / "result.nc")
    assert type(loaded) is type(result)
    assert loaded.to_dict() == result.to_dict()
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())


def test_counts_keep_their_labels_and_declared_categories(tmp_path, write):
    read = bs.read_counts(write("word,count\n007,3\nb,1\nb,1\n"), categories=10**12)
    numbered = bs.as_counts(sparse.coo_array(([2, 1], ([0, 1], [5, 10**11])), (2, 10**12)))
    for counts in (read, numbered, bs.as_counts({1880: 3, 1881: 4}), bs.as_counts(ODD_LABELS)):
        bs.save(bs.fit(counts, "perks"), tmp_path / "fit.nc")
        loaded = bs.load(tmp_path / "fit.nc").counts
        pd.testing.assert_index_equal(loaded.named, counts.named)
        assert (loaded.d, loaded.notes) == (counts.d, counts.notes)
        assert (loaded.matrix != counts.matrix).nnz == 0


def test_counts_keep_their_replicates_and_their_lack_of_order(tmp_path, write):
    counts = bs.read_counts(write("tree,A,B,A,B\noak,90,5,1,40\nash,3,70,60,8\n"), transpose=True)
    bs.save(bs.fit(counts), tmp_path / "fit.nc")
    loaded = bs.load(tmp_path / "fit.nc").counts
    assert not loaded.is_ordered
    assert bs.contrast(loaded, "A", "B").to_dict() == bs.contrast(counts, "A", "B").to_dict()


def test_the_file_speaks_for_itself_in_xarray(tmp_path):
    path, analysis = tmp_path / "report.nc", RESULTS["report"]()
    bs.save(analysis, path)
    tree = xr.load_datatree(path)
    assert (tree.attrs["format_version"], tree.attrs["result"]) == (5, "report")
    priors = json.loads(tree.attrs["priors"])
    assert priors["jeffreys"] == {"kind": "symmetric", "name": "jeffreys", "alpha": 0.5}
    assert list(priors) == analysis.comparison.table.index.tolist()
    assert tree["counts"]["count"].sum() == SITES.sum(axis=None)
    assert tree["observed_data"]["counts"].sel(group="h", category="ash") == 7
    assert tree["fits/laplace/estimates"]["mean"][0] == approx(10 / 14)
    scores = tree["report/comparison/table"]["elpd_loo"]
    assert scores.sel(prior="laplace") == approx(bs.fit(SITES).elpd_loo)
    assert tree["report/sensitivity/movers"]["mean"].dims == ("entry", "prior")
    assert len(az.summary(az.from_netcdf(path), var_names="theta")) == SITES.size

    names = [text for node in tree.subtree for text in (node.path, *node.variables, *node.attrs)]
    written = str([names, tree.attrs])
    assert written == written.lower()  # the names of classes have capitals


def test_saved_tables_are_not_worked_out_again(tmp_path):
    bs.save(bs.sensitivity(TWELVE), tmp_path / "s.nc")
    tree = xr.load_datatree(tmp_path / "s.nc")
    tree["sensitivity/distances"]["hellinger"][0] = 0.123
    tree.to_netcdf(tmp_path / "edited.nc", engine="h5netcdf")
    assert bs.load(tmp_path / "edited.nc").distances["hellinger"][0] == 0.123


ADDED = ("advice", "outliers")  # in later formats


def assert_close(found, wanted, place="result"):
    """Nested data, with numbers equal to within rounding."""
    if isinstance(wanted, dict):
        assert [key for key in found if key in wanted or key not in ADDED] == list(wanted), place
        for key in wanted:
            assert_close(found[key], wanted[key], f"{place}.{key}")
    elif isinstance(wanted, list):
        assert len(found) == len(wanted), place
        for i, (one, other) in enumerate(zip(found, wanted, strict=True)):
            assert_close(one, other, f"{place}[{i}]")
    elif isinstance(wanted, float):
        assert found == approx(wanted, rel=1e-7, abs=1e-12), place
    else:
        assert found == wanted, place


@pytest.mark.parametrize("name", ["vector", "groups", "claims", "sites", "empirical_fit"])
def test_format_1_gives_what_version_0_1_gave(name, tmp_path):
    contents = gzip.decompress((ROOT / "tests/data/format_1_contents.json.gz").read_bytes())
    wanted = json.loads(contents.replace(b" 1 observations", b" 1 observation"))[name]
    migrated = bs.load(ROOT / f"tests/data/{name}_format_1.nc")
    bs.save(migrated, tmp_path / "again.nc")
    for result in (migrated, bs.load(tmp_path / "again.nc")):
        if isinstance(result, bs.Posterior):
            assert_close(result.to_dict(result.to_frame(seen=True)), wanted["result"])
        else:
            found = result.to_dict()
            # This table is not in the file. It is worked out afresh, with Pareto smoothing.
            moved = pd.DataFrame(found["sensitivity"]["hyperprior"]).drop(columns="method")
            before = pd.DataFrame(wanted["result"]["sensitivity"]["hyperprior"])
            pd.testing.assert_frame_equal(moved, before, rtol=0.03, atol=0.003)
            found["sensitivity"]["hyperprior"] = wanted["result"]["sensitivity"]["hyperprior"]
            for run in found["verifications"].values():
                gaps = run.pop("unconfirmed")  # those runs sampled θ only under fixed priors
                assert bool(gaps) != result.fits[run["prior"]].solution.is_fixed
                run["summary"] = run["summary"].replace(f" Not confirmed: {''.join(gaps)}.", "")
            assert_close(found, wanted["result"])
            assert_close({key: fit.to_dict() for key, fit in result.fits.items()}, wanted["fits"])


@pytest.mark.parametrize(
    ("name", "version"),
    [("report", 2), ("claim", 2), ("report", 3), ("compare", 3), ("report", 4), ("compare", 4)],
)
def test_later_formats_give_what_they_gave(name, version, tmp_path):
    packed = (ROOT / f"tests/data/format_{version}_contents.json.gz").read_bytes()
    contents = (
        gzip.decompress(packed)
        .replace(rb" \u00b1 1.3e-15", b"")
        .replace(" ± 1.3e-15".encode(), b"")
    )
    migrated = bs.load(ROOT / f"tests/data/{name}_format_{version}.nc")
    bs.save(migrated, tmp_path / "again.nc")
    for result in (migrated, bs.load(tmp_path / "again.nc")):
        assert_close(result.to_dict(), json.loads(contents)[name])


@pytest.mark.parametrize("name", ["claims", "sites"])
@pytest.mark.slow
def test_format_1_renders_without_sampling(name, tmp_path):
    result = command("report", ROOT / f"tests/data/{name}_format_1.nc", "-o", tmp_path / "r.html")
    assert result.returncode == 0, result.stderr
    assert "Sampling" not in result.stderr
    assert "simulation agrees" in (tmp_path / "r.html").read_text()


def test_a_fit_of_the_earlier_pooled_model_can_be_analysed_again(tmp_path):
    saved = bs.load(ROOT / "tests/data/empirical_fit_format_1.nc")
    assert "empirical Bayes" in saved.summary
    analysis = bs.report(saved, tmp_path / "r.json")
    assert analysis.fits["pooled"].strength == bs.fit(saved.counts, "pooled").strength


def test_what_cannot_be_saved_or_loaded(tmp_path, monkeypatch, write):
    with pytest.raises(bs.InputError, match="result of a verb"):
        bs.save(np.ones(3), tmp_path / "array.nc")
    with pytest.raises(bs.InputError, match="damaged"):
        bs.load(write("text", "other.nc"))
    bs.save(bs.tune(TWELVE), tmp_path / "tuned.nc")
    with pytest.raises(bs.InputError, match="a report is made from"):
        bs.report(bs.load(tmp_path / "tuned.nc"), tmp_path / "r.html")
    monkeypatch.setattr(store, "FORMAT_VERSION", 1)
    with pytest.raises(bs.InputError, match="upgrade"):
        bs.load(tmp_path / "tuned.nc")


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    def interrupted(scratch, content):
        scratch.write_text("half")
        raise KeyboardInterrupt

    (tmp_path / "results.nc").write_text("earlier")
    monkeypatch.setattr(type(tmp_path), "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        bs.save(bs.fit(TWELVE), tmp_path / "results.nc")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"results.nc": "earlier"}


def test_verbs_save_when_asked_and_leave_a_reports_file_alone(write, tmp_path):
    study = write('counts = [9, 2, 4]\nsave = "report.nc"\n', "study.toml")
    assert command("tune", study).returncode == 0
    assert not (tmp_path / "report.nc").exists()
    assert command("compare", study, "--save", tmp_path / "c.nc").returncode == 0
    assert bs.load(tmp_path / "c.nc").best == bs.compare([9, 2, 4]).best
    several = command("fit", study, "--prior", 1, "--prior", 2, "--save", tmp_path / "f.nc")
    assert (several.returncode, several.stdout) == (2, "")
