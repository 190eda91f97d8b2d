"""What the text of an effect or a claim means, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from conftest import ECMO
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import bayes_smooth as bs
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.quantities.grammar import as_inequalities, as_quantities

ODD = {"well-known": 1, "well": 2, "known": 3, "a/b": 4, "log": 5, "C++": 6, "-1": 7, "(x) y": 8}
OBSERVED = ["control,died"] * 4 + ["control,lived"] * 6 + ["ecmo,lived"] * 9


def plug_in(counts, text):
    """With next to no smoothing."""
    counts = bs.as_counts(counts)
    (quantity,) = as_quantities(text, counts).values()
    return quantity.plug_in(Mixture.fixed(counts.d, 1e-12)).item()


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("well-known", 1 / 36),
        ("well - known", -1 / 36),
        ("well − known", -1 / 36),
        ("'well'-known", -1 / 36),
        ("a/b / well", 2),
        ("log(log / well)", np.log(2.5)),
        ("C++ + C++", 12 / 36),
        ("-1", 7 / 36),
        ("(x) y - (well + known)", 3 / 36),
        ("-well + 50%", 0.5 - 2 / 36),
        ("1e-1 * (well - 2 * known) / 4", -0.1 / 36),
    ],
)
def test_labels_may_hold_signs(text, wanted):
    assert plug_in(ODD, text) == approx(wanted)


def test_numbers_that_are_labels():
    assert plug_in([6, 3, 1], "0 / 1") == approx(2)
    assert plug_in([6, 3, 1], "1 - simpson") == approx(0.54)
    assert plug_in([[6, 4], [3, 7]], "1 - 0[1] / 0[0]") == approx(0.5)
    counts = bs.as_counts([6, 3, 1])
    (ratio,) = as_inequalities("0 / 1 > 2.0", counts)
    assert (ratio.threshold, ratio.subject) == (2, "0 / 1")
    assert as_inequalities("0 + 1 > 2", counts)[0].subject == "0 + 1 - 2"
    for ambiguous in ("0 > 1/2", "1/2 < 0", "1 - log(0) > 2.5", "2 * 0 > 0.5", "1 - '0' > 0.5"):
        with pytest.raises(bs.InputError, match="could be a number or a category"):
            as_inequalities(ambiguous, counts)


def test_a_category_called_equals():
    assert as_inequalities("a > =", bs.as_counts({"a": 1, "=": 2, "b": 0}))[0].subject == "a - ="


def test_an_effect_that_names_no_group_is_given_for_each():
    table = pd.DataFrame([[3, 1, 1], [1, 3, 2]], ["a b", "x[1]"], list("abc"))
    quantities = as_quantities(["entropy", "a - b"], bs.as_counts(table))
    assert list(quantities) == [
        "entropy[a b]",
        'entropy["x[1]"]',
        "(a - b)[a b]",
        '(a - b)["x[1]"]',
    ]
    assert [plug_in(table, text) for text in list(quantities)[2:]] == approx([0.4, -1 / 3])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing"),
        ("died[control] -", "missing"),
        ("(died[control]", "')' is missing"),
        ("dead[control]", "'dead' is not a category"),
        ("died[placebo]", "no group 'placebo'"),
        ("sqrt(died[ecmo])", "no function 'sqrt'"),
        ("__import__('os')", "no function"),
        ("died[ecmo] > 0.1", "it is a claim"),
        ("(died + lived)[ecmo]", "always 1"),
        ("died[ecmo] / 0", "divides by zero"),
        ("1 / (died[control] - died[ecmo])", "can be zero or negative"),
        ("logit(entropy[ecmo])", "odds are those of a probability"),
        ("exp(kl(control, ecmo))", "bounded"),
        ("psi(ecmo, ecmo)", "two different groups"),
        ("1e999 * died[ecmo]", "too large"),
        ("(" * 500 + "died", "nested"),
    ],
)
def test_bad_effects_name_their_cause(text, cause):
    with pytest.raises(bs.InputError) as error:
        bs.effect(ECMO, text)
    assert cause in str(error.value)


@pytest.mark.parametrize("claim", ["died[control] - died[ecmo] > 10", "died > 0.1", "1 < mi < 2"])
def test_bad_claims_about_effects(claim):
    with pytest.raises(bs.InputError):
        bs.sensitivity(ECMO, claim)


PIECES = [
    "died",
    "ecmo",
    "[ecmo]",
    "[control]",
    "log(",
    "odds(",
    "best(",
    "entropy",
    "2",
    *"()+-*/>,'",
]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), min_size=30, max_size=30)
)
def test_any_text_is_read_or_refused(texts):
    counts = bs.as_counts(ECMO)
    for text in texts:
        try:
            quantities = as_quantities(text, counts)
        except bs.InputError:
            continue
        assert all(np.isfinite(q.plug_in(Mixture.fixed(2, 1.0))) for q in quantities.values())


def test_the_shorthand_is_printed_in_full_where_columns_fix_the_order(write):
    counts = bs.read_counts(write("arm,died,lived\necmo,0,9\ncontrol,4,6\n"))
    assert as_inequalities("control > ecmo", counts)[0].text == "died[control] > died[ecmo]"
    assert list(as_quantities("control-ecmo", counts)) == ["died[control]-died[ecmo]"]
    numbered = bs.as_counts(pd.DataFrame([[4, 6], [0, 9]], [7, 8], ["died", "lived"]))
    assert as_inequalities("7 > 8", numbered)[0].text == "died[7] > died[8]"


@pytest.mark.parametrize("rows", [OBSERVED, OBSERVED[::-1]])
def test_the_order_of_rows_decides_nothing(write, rows):
    path = write("\n".join(["arm,outcome", *rows]))
    counts = bs.read_counts(path, shape="observations", group="arm", category="outcome")
    with pytest.raises(bs.InputError, match=r"lived\[ecmo\]"):
        bs.sensitivity(counts, "ecmo > control")
    for unlabelled in (counts, counts.merged()):
        with pytest.raises(bs.InputError, match="give each value its label"):
            bs.fit(unlabelled, bs.priors.informative([5, 3]))
    labelled = bs.fit(counts, {"died": 5, "lived": 3})
    assert labelled.mean.sel(group="ecmo", category="died") == approx(5 / 17)
    declared = bs.as_counts(counts, ["died", "lived"])
    assert as_inequalities("ecmo < 0.5", declared)[0].text == "died[ecmo] < 0.5"


def test_which_inputs_have_an_order(write):
    assert bs.read_counts(write("word,count\nb,2\na,9\n")).is_ordered
    assert not bs.read_counts(write("word,count\nb,2\na,9\nb,1\n")).is_ordered
    assert not bs.read_counts(write("group,category,count\ng,a,1\ng,b,2\nh,a,3\n")).is_ordered
    assert not bs.read_counts(write("outcome,g,h\na,1,2\nb,3,4\n"), transpose=True).is_ordered
    assert not bs.as_counts({"ecmo": {"lived": 9}, "control": {"died": 4, "lived": 6}}).is_ordered
