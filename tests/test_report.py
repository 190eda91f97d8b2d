"""Reports, saved results and the gallery."""

import hashlib
import json
import re
import runpy
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from browsers import PHONE, chromium, chromium_tab, firefox_tab
from conftest import ROOT, command, undefined_figures, zipf_counts
from playwright.sync_api import sync_playwright
from pytest import approx

import bayes_smooth as bs
from bayes_smooth.cli.study.file import read_study
from bayes_smooth.cli.study.inputs import Inputs
from bayes_smooth.reporting.lookup import listing

LABELS = [
    "<script>alert(1)</script>",
    "$x$",
    "ACA>AAA",
    "汉字",
    "العربية",
    "a|*b*",
    "=1+1",
    "_\\frac{",
]
AWKWARD = dict(zip(LABELS, [30, 12, 9, 5, 2, 1, 1, 0], strict=True))


@pytest.fixture(scope="module")
def analysis():
    prior = bs.priors.informative(dict.fromkeys(LABELS, 1), 3, name="<i>$own$</i>")
    return bs.analyse(AWKWARD, [prior], claims="$x$ > 汉字", title="</title><b>", sbc=20)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield chromium(playwright)


@pytest.mark.slow
def test_the_page_in_a_browser(analysis, browser, tmp_path):
    path, problems = tmp_path / "report.html", []
    bs.report(analysis, path)
    page = browser.new_page()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
    page.goto(path.as_uri())
    assert page.title() == "</title><b>"
    for selector in ("#figure-estimates .wide text", "#lookup .every td"):
        assert set(LABELS) <= set(page.locator(selector).all_text_contents())
    for link in page.locator("header a").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    assert not problems

    with page.expect_download() as download:
        page.click("text=Download CSV")
    table = pd.read_csv(download.value.path())
    assert table["category"].tolist() == [f"'{name}" if name == "=1+1" else name for name in LABELS]
    wanted = analysis.fits[analysis.chosen].to_frame()
    for column in ("count", "mean", "lower", "upper"):
        assert table[column].to_numpy() == approx(wanted[column].to_numpy(), rel=1e-4)

    plain = browser.new_page(java_script_enabled=False)
    plain.goto(path.as_uri())
    assert plain.locator("#slider tbody tr").count() == len(LABELS)
    assert plain.locator("#lookup .some tbody tr").count() == len(LABELS)
    assert not plain.locator("#slider input").is_visible()
    assert plain.locator("figure").count() == plain.locator("figcaption").count()


USE_THE_PAGE = """(() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const texts = selector => all(selector).map(each => each.textContent);
  const enter = (input, value) => { input.value = value; input.dispatchEvent(new Event("input")); };
  const [slider, search] = ["#slider input", "#lookup input"].map(s => document.querySelector(s));
  const names = () => texts("#lookup .every td:first-child");
  const scale = matrix => Math.hypot(matrix.a, matrix.b);
  const seen = {width: document.documentElement.scrollWidth};
  seen.smallestText = Math.min(...all("figure svg text").filter(t => t.getClientRects().length)
    .map(t => parseFloat(getComputedStyle(t).fontSize) * scale(t.getScreenCTM())));
  const estimates = all("#lookup .every td, #slider td.number, #figure-estimates .narrow");
  seen.rightEdge = Math.max(...estimates.map(each => each.getBoundingClientRect().right));
  enter(slider, slider.valueAsNumber + 8);
  seen.slid = [...texts("#slider output"), texts("#slider td.number")[0]];
  all("#lookup th button")[1].click();
  all("#lookup th button")[1].click();
  seen.rarest = names()[0];
  enter(search, "aca");
  seen.found = names();
  return JSON.stringify(seen);
})()"""
SLIDER_AND_TABLE = """JSON.stringify([document.querySelector("#slider input").valueAsNumber -
  document.querySelector("#slider input").defaultValue,
  document.querySelector("#slider output").textContent])"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_the_slider_and_the_search_on_a_phone(analysis, name, request, tmp_path):
    path, elsewhere = tmp_path / "report.html", tmp_path / "elsewhere.html"
    bs.report(analysis, path)
    elsewhere.write_text("<p>Another page")
    opened = (
        firefox_tab(tmp_path)
        if name == "firefox"
        else chromium_tab(request.getfixturevalue("browser"))
    )
    with opened as tab:
        tab.visit(path.as_uri())
        seen = json.loads(tab.evaluate(USE_THE_PAGE))
        tab.visit(elsewhere.as_uri())
        tab.go_back()
        after_back = json.loads(tab.evaluate(SLIDER_AND_TABLE))
    assert max(seen["width"], seen["rightEdge"]) <= PHONE["width"]
    assert seen["smallestText"] >= 10
    assert seen["slid"] == ["10", f"{40 / 140:.4f}"]
    assert (seen["rarest"], seen["found"]) == (LABELS[-1], ["ACA>AAA"])
    assert after_back in ([0, "1"], [8, "10"])


def test_a_large_table_says_what_its_page_leaves_out():
    counts = dict(
        zip((f"{'語' * 30}{i}" for i in range(50_000)), zipf_counts(50_000, 10**6), strict=True)
    )
    found = listing(bs.fit(counts, 0.5), 0.95)
    assert len(json.dumps(found.data)) < 1_500_000
    listed = found.data["labels"]["category"]
    least = min(counts[label] for label in listed)
    assert max(counts[label] for label in counts.keys() - listed) <= least
    assert (
        f"lists {len(listed):,} of the 50,000 cells. The others have counts of {least} or less"
        in found.omission
    )


def test_the_methods_name_every_prior_and_the_file_but_no_folder(write, tmp_path):
    path = write("site,a,b\ng,3,9\nh,7,2\n")
    result = command(
        "report", path, "--no-sample", "--level", "0.975", f"--output={tmp_path}/r.json"
    )
    assert result.returncode == 0, result.stderr
    text = (tmp_path / "r.json").read_text()
    methods = " ".join(block["text"] for block in json.loads(text)["sections"][-1]["blocks"])
    assert f"counts.csv (SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()})" in methods
    assert "report counts.csv --no-sample --level 0.975 --output=r.json" in methods
    for words in ("complete-pooling (", "means under jeffreys", "97.5% intervals"):
        assert words in methods
    assert tmp_path.name not in text


def test_markdown_and_json_say_the_same(analysis, tmp_path):
    bs.report(analysis, tmp_path / "r.md")
    bs.report(analysis, tmp_path / "r.json")
    text, data = (tmp_path / "r.md").read_text(), json.loads((tmp_path / "r.json").read_text())
    assert "<script" not in text
    assert r"a\|\*b\*" in text
    assert data["verdict"] == "agrees"
    for section in data["sections"]:
        assert f"## {section['title']}" in text
        for name in [block["name"] for block in section["blocks"] if block["kind"] == "figure"]:
            assert f"(r_figures/{name}.svg)" in text
            assert (
                ElementTree.parse(tmp_path / f"r_figures/{name}.svg").getroot().tag.endswith("svg")
            )


def test_a_figure_by_itself(analysis):
    labels = [
        label.get_text() for label in bs.figure(analysis, "estimates").axes[0].get_yticklabels()
    ]
    assert labels == LABELS
    with pytest.raises(bs.InputError, match="estimates, comparison"):
        bs.figure(analysis, "other")


@pytest.mark.slow
def test_a_saved_report_renders_as_it_did(analysis, tmp_path):
    bs.save(analysis, tmp_path / "results.nc")
    loaded = bs.load(tmp_path / "results.nc")
    assert loaded.to_dict() == analysis.to_dict()
    for name, result in (("a.html", analysis), ("b.html", loaded)):
        bs.report(result, tmp_path / name)
    assert (tmp_path / "a.html").read_text() == (tmp_path / "b.html").read_text()


def test_an_output_never_replaces_an_input(write, tmp_path):
    path = write('{"a": 3, "b": 1}', "counts.json")
    (tmp_path / "link.json").symlink_to(path)
    with pytest.raises(bs.InputError, match="is an input"):
        bs.report(bs.read_counts(path), tmp_path / "link.json", sample=False)
    # Other work in the same process may write there.
    bs.report({"c": 1, "d": 2}, path, sample=False)
    assert "answers" in json.loads(path.read_text())


def lasting_text(page):
    """The words and the numbers of a page, less those that follow PyMC or library versions."""
    page = re.sub(r"<(svg|script|style).*?</\1>", "", page, flags=re.DOTALL)
    page = re.sub(r'<section id="(verification|methods)">.*?</section>', "", page, flags=re.DOTALL)
    text = re.sub(r"<[^>]+>", " ", page)
    number = re.compile(r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?")
    numbers = [float(each.replace(",", "")) for each in number.findall(text)]
    return number.sub("#", text).split(), numbers


@pytest.mark.parametrize(
    "study", sorted((ROOT / "models").glob("*.toml")), ids=lambda path: path.stem
)
@pytest.mark.slow
def test_the_gallery_is_what_the_studies_give(study, tmp_path):
    result = Inputs(read_study(study)).analyse("")
    assert {verification.verdict for verification in result.verifications.values()} == {"agrees"}
    bs.report(result, tmp_path / "r.html")
    words, numbers = lasting_text((tmp_path / "r.html").read_text())
    kept_words, kept_numbers = lasting_text((ROOT / f"reports/{study.stem}.html").read_text())
    assert len(words) > 500
    assert words == kept_words, "run models/regenerate"
    if result.fits.keys() & {"pooled", "heavy-tailed"}:
        # Their chains amplify each processor's rounding, as far as the Monte Carlo error.
        assert np.isclose(numbers, kept_numbers, rtol=0.02).mean() > 0.9, "run models/regenerate"
    else:
        assert numbers == kept_numbers, "run models/regenerate"


def test_what_was_asked_for_comes_first(tmp_path):
    counts = {"g": {"a": 9, "b": 2, "c": 0}, "h": {"a": 1, "b": 7, "c": 3}}

    def sections(**options):
        bs.report(counts, tmp_path / "r.json", sample=False, **options)
        page = json.loads((tmp_path / "r.json").read_text())
        return [each["section"] for each in page["answers"]], [s["name"] for s in page["sections"]]

    answers, names = sections(effects="a[g] - a[h]", contrast=("h", "g"))
    assert answers[:2] == names[:2] == ["effects", "contrast"]
    answers, names = sections(claims="a[g] / a[h] > 2")
    assert (len(answers), names[0]) == (4, "estimates")
    assert {"effects", "contrast"} < set(names)


@pytest.mark.slow
def test_forest_plots_of_every_kind_of_effect_keep_labels_as_text(tmp_path):
    counts = {LABELS[0]: {"$x$": 9, "<b>": 0}, "h": {"$x$": 0, "<b>": 7}}
    effects = ["best($x$)", f"$x$['{LABELS[0]}'] / $x$[h]", "entropy", "logit('<b>'[h])", "mi"]
    settings = {"effects": effects, "contrast": (LABELS[0], "h"), "sample": False}
    bs.report(counts, tmp_path / "r.html", [1e-4], **settings)
    page = (tmp_path / "r.html").read_text()
    assert 'id="figure-effects"' in page
    assert 'id="figure-contrast"' in page
    assert LABELS[0] not in page
    assert not undefined_figures(page)


@pytest.mark.slow
def test_the_script_that_extends_the_model():
    ratio = runpy.run_path(str(ROOT / "models/extend_model.py"))["ratio"]
    draws = bs.fit([315, 108, 101, 32]).draws(20_000).values
    assert ratio.mean().item() == approx(
        np.mean(draws[:, :2].sum(axis=1) / draws[:, 2:].sum(axis=1)), rel=0.01
    )
