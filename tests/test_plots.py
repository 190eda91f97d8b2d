"""Every result draws itself, and notebooks show what matters."""

import pytest
from conftest import ECMO, RATS, TWELVE

import bayes_smooth as bs
from bayes_smooth.analysis.result import Result
from bayes_smooth.reporting.plots import DRAWINGS
from bayes_smooth.reporting.style import short_formulas, shortened

CLAIM = "died[control] > died[ecmo]"
RESULTS = {
    "fit": lambda: bs.fit(TWELVE),
    "compare": lambda: bs.compare(ECMO, ["jeffreys", "raw", "complete-pooling"]),
    "tune": lambda: bs.tune(TWELVE),
    "tune, with a base": lambda: bs.tune(TWELVE, base=range(12, 0, -1)),
    "paths": lambda: bs.sensitivity(TWELVE),
    "claim": lambda: bs.sensitivity(ECMO, CLAIM, priors=[1, 2]).claims[0],
    "check": lambda: bs.check(TWELVE),
    "risk": lambda: bs.check(TWELVE).risk,
    "coverage": lambda: bs.check([3, 9]).coverage,
    "effect": lambda: bs.effect(ECMO, "died[control] - died[ecmo]", [0.5, 1]),
    "contrast": lambda: bs.contrast(ECMO, "control", "ecmo"),
    "bayes_factor": lambda: bs.bayes_factor(TWELVE),
    "two arms": lambda: bs.operating_characteristics(ECMO, CLAIM),
    "one arm": lambda: bs.operating_characteristics({"a": 3, "b": 9}, "a < 0.5"),
    "smooth": lambda: bs.smooth(TWELVE, "witten-bell"),
    "appendix": lambda: bs.analyse([3, 9], primary=[2, 3], sample=False).appendix,
}


def is_drawn(result):
    figure = result.plot()
    has_marks = any(ax.lines or ax.collections for ax in figure.axes)
    return (
        has_marks and any(ax.get_xlabel() for ax in figure.axes) and "<svg" in figure._repr_svg_()
    )


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_a_result_draws_itself(make):
    assert is_drawn(make())


@pytest.mark.slow
def test_a_verification_and_its_parts_draw_themselves():
    result = bs.verify([9, 2], claimed=["0.77", "0.2"], sbc=20)
    assert all(map(is_drawn, [result, result.audit, result.calibration]))


def test_every_kind_of_result_has_a_drawing():
    own = {kind for kind in Result.__subclasses__() if kind.__module__.startswith("bayes_smooth")}
    assert own == DRAWINGS.keys()


def test_a_claim_tips_in_the_figure_where_the_text_says():
    result = bs.sensitivity({"a": 9, "b": 2, "c": 4}, "a > b", base=[1, 2, 3])
    (ax,) = result.plot().axes
    (circles,) = [line for line in ax.lines if line.get_marker() == "o"]
    assert ax.get_xlabel() == "strength"
    assert f"strength below {circles.get_xdata()[0]:.3g}" in result.summary


def test_long_labels_stay_distinct():
    stem = "k__Bacteria;p__Firmicutes;c__Clostridia;o__Clostridiales;"
    labels = [
        f"{stem}f__Lachno",
        f"{stem}f__Rumino;{'g' * 40}1",
        f"{stem}f__Rumino;{'g' * 40}2",
        "a",
    ]
    cut = shortened(labels)
    assert len(set(cut)) == 4
    assert max(map(len, cut)) <= 34
    assert cut[0].endswith("Lachno")


def test_long_claims_keep_their_operators_and_stay_distinct():
    stem = "a hospital in the far north of the country, "
    cut = short_formulas([f"died[{stem}A] < died[{stem}B]", f"died[{stem}A] < died[{stem}C]"])
    assert len(set(cut)) == 2
    assert all("A] < died[" in text and len(text) < 70 for text in cut)


def test_many_proportions_are_drawn_across_their_range():
    (ax,) = bs.fit(RATS).plot().axes
    (raw,) = [line.get_xdata() for line in ax.lines if line.get_marker() == "|"]
    rates = RATS[:, 0] / RATS.sum(axis=1)
    assert (raw[0], raw[-1]) == (rates.max(), rates.min())
    assert ax.get_title(loc="left") == "20 of 142 cells"


def test_a_flat_score_is_not_magnified_into_noise():
    (ax,) = bs.tune([1, 0]).plot().axes
    assert ax.get_ylim() == pytest.approx((0, 4))


def test_notebooks_show_counts_and_the_probabilities_of_claims():
    shown = bs.as_counts({"<b>": 9, "c": 2}, categories=10**12)._repr_html_()
    assert "&lt;b&gt;" in shown
    assert "<td>9</td>" in shown
    result = bs.sensitivity({"a": 6, "b": 1}, "a > b", priors=[1, 3])
    assert "0.964844" in repr(result)  # 1 - 9/256
    assert "0.964844" in result._repr_html_()
