"""A table is read rightly, or the right reading is among those offered.

The tables in data/more_layouts.json were written and labelled by a model that had not seen the
reader.
"""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, command, content
from hypothesis import given, settings
from hypothesis import strategies as st

import bayes_smooth as bs

FILES = ("layouts.json", "more_layouts.json")
TABLES = {name: json.loads((ROOT / "tests/data" / name).read_text()) for name in FILES}
# Counts within prose or fractions, and a right reading that leaves out columns of zeros.
BEYOND_THE_READER = {"trial_n_over_n", "hand_typed_out_of", "plink_frqx"}


def size(counts):
    return [counts.n_groups, counts.d, counts.total]


def outcomes(path, **options):
    """The one reading, or those that the offers lead to; and whether there was a question."""
    try:
        return [bs.read_counts(path, **options)], False
    except bs.InputError as error:
        assert len(error.offers) <= 3
        working = [offer for offer in error.offers if not offer.outcome.startswith("would stop")]
        found = [bs.read_counts(path, **options | offer.options) for offer in working]
        for offer, counts in zip(working, found, strict=True):
            assert offer.outcome.startswith(str(counts))
        return found, True


@pytest.mark.parametrize("name", FILES)
def test_no_table_is_misread_and_most_need_no_question(name, write):
    wrong, n_asked = [], 0
    for table in TABLES[name]:
        found, was_asked = outcomes(write(table["text"]), **table.get("options", {}))
        n_asked += was_asked
        is_excused = was_asked and table["name"] in BEYOND_THE_READER
        if table["right"] not in map(size, found) and not is_excused:
            wrong.append(table["name"])
    assert wrong == []
    assert n_asked < len(TABLES[name]) / 4


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("gender,q1,q2\n" + "F,5,4\nM,3,1\nF,2,2\nM,4,5\n" * 25, [2, 4, 100]),
        ("smoker,cancer\n" + "1,1\n1,0\n0,0\n0,1\n0,0\n" * 20, [2, 2, 100]),
        ("arm,died\n" + "A,1\nB,0\nA,0\nB,0\nB,1\n" * 20, [2, 2, 100]),
        (
            "user_id,variant,converted\n"
            + "".join(f"{i},{'AB'[i % 2]},{i % 3 // 2}\n" for i in range(40)),
            [2, 2, 40],
        ),
        ("yes,no\n1,5\n2,7\n3,4\n", [3, 2, 22]),
        ("treatment,tank,alive,dead\nA,1,10,2\nA,2,9,3\nB,3,5,7\nB,4,4,8\n", [4, 2, 48]),
        ("treatment,rep,alive,dead\nA,1,10,2\nA,2,9,3\nB,1,5,7\nB,2,4,8\n", [2, 2, 48]),
        ("doc,cat,index,the\nd1,0,1,9\nd2,2,0,7\nd3,1,3,5\n", [3, 3, 28]),
        (
            "county,population,cases,deaths\nA,10000,50,2\nB,11000,65,3\nC,5000,20,1\n",
            [3, 2, 26000],
        ),
        (
            "team,played,won,drawn,lost,points\nA,10,6,2,2,20\nB,10,4,3,3,15\nC,10,1,2,7,5\n",
            [3, 3, 30],
        ),
    ],
)
def test_codes_and_numbered_samples_do_not_pass_for_counts(write, text, right):
    assert right in map(size, outcomes(write(text))[0])


def as_long(frame):
    return frame.rename_axis(columns="species").stack().rename("count")


def with_margins(frame):
    return pd.concat([frame, frame.sum().to_frame("Total").T]).assign(Total=lambda f: f.sum(axis=1))


WRITERS = [
    lambda frame: frame.to_csv(),
    lambda frame: frame.to_string(),
    lambda frame: frame.reset_index().to_string(),
    lambda frame: frame.reset_index().to_csv(sep="\t"),
    lambda frame: frame.to_latex(),
    lambda frame: with_margins(frame).to_csv(sep=";"),
    lambda frame: frame.assign(year=2019).to_csv(),
    lambda frame: frame.assign(age=np.arange(len(frame)) * 7 + 30).to_csv(),
    lambda frame: as_long(frame).to_csv(),
    lambda frame: as_long(frame).to_string(),
    lambda frame: as_long(frame).reset_index().to_string(),
    lambda frame: frame.T.rename_axis("species").to_csv(),
]


@settings(max_examples=250)
@given(
    st.integers(0, 10**6),
    st.sampled_from([["north", "south", "east", "west"], ["New York", "San Jose", "Rio", "Ayr"]]),
    st.sampled_from([3, 30, 3000]),
    st.sampled_from(WRITERS),
)
def test_what_pandas_writes_is_read_or_offered(tmp_path_factory, seed, sites, most, writer):
    rng = np.random.default_rng(seed)
    n_groups, d = rng.integers(2, 5, size=2)
    index = pd.Index(sites[:n_groups], name="site")
    frame = pd.DataFrame(
        rng.integers(most, size=(n_groups, d)), index, ["oak", "ash", "elm", "yew"][:d]
    )
    frame.iloc[0, 0] += 1
    path = tmp_path_factory.getbasetemp() / "written.txt"
    path.write_text(writer(frame))
    assert frame.T.to_dict() in map(content, outcomes(path)[0])


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("site,a,b\ng,1,\nh,2,3\n", ["empty_as_zero"]),
        ("site,a,b\ng,1,\nh,0,3\n", []),  # zeros are written out, so a blank is something else
        ("site,a,b\nTrees,,\ng,1,2\nh,4,3\n", []),
        ("site a b\ng 1\nh 2 3\n", []),
        ("k,weighted count\na,12.5\nb,7.25\n", ["round"]),
        ("k,count\na,62.5\nb,37.5\n", []),
        ("site,a,b\ng,33.3,66.7\nh,12.5,87.5\n", []),
        ("name,height\nAnn,171.5\nBo,180.2\n", []),
        ("k,count\na,1.125\nb,7\n", ["thousands", "round"]),
        ("k,count\na,1.125\nb,7000\n", ["round"]),
        ("k,count\na,62.125\nb,37.875\n", []),
        ("k,n\nWorld,731\nAsia,459\nEurope,272\n", ["where", "keep_totals"]),
    ],
)
def test_a_remedy_is_offered_only_where_it_could_be_right(write, text, offered):
    with pytest.raises(bs.InputError) as caught:
        bs.read_counts(write(text))
    assert [list(offer.options)[-1] for offer in caught.value.offers] == offered
    assert offered or "--" not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame({"word": [f"w{i}" for i in range(99)], "count": range(99)}).to_string(
            max_rows=6
        ),
        pd.Series(range(99), [f"w{i}" for i in range(99)]).to_string(max_rows=6),
        pd.DataFrame(np.ones((2, 30), int)).to_string(max_cols=6),
        "# A tibble: 12 × 2\n  w         n\n  <chr> <int>\n1 a         9\n# ℹ 11 more rows\n",
        "+-+--+\n|w| n|\n+-+--+\n|a| 9|\n|b| 2|\n+-+--+\nonly showing top 2 rows\n",
    ],
)
def test_a_print_that_was_cut_short_is_refused(write, text):
    with pytest.raises(bs.InputError, match="cut short"):
        bs.read_counts(write(text))


def test_a_broad_table_keeps_words_and_drops_what_is_not_counts(write):
    words = ["age", "and", *(f"w{i}" for i in range(400)), "count", "total", "year", "you"]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.poisson(0.7, (20, len(words))), columns=words).add_prefix("d", axis=0)
    frame.insert(0, "the", rng.poisson(9, 20))
    assert content(bs.read_counts(write(frame.to_csv()))) == frame.T.to_dict()
    assert content(bs.as_counts(frame)) == frame.T.to_dict()
    dressed = frame.assign(Total=frame.sum(axis=1))
    dressed.insert(0, "doc_id", range(1001, 1021))
    assert content(bs.read_counts(write(dressed.to_csv()))) == frame.T.to_dict()


def test_the_command_offers_options_that_can_be_pasted(write):
    path = write(
        "patient,age at entry,said yes,no\np1,34,3,7\np2,61,5,5\n".replace(
            "age at entry", "entry age"
        )
    )
    asked = command("fit", path)
    assert (asked.returncode, asked.stdout) == (2, "")
    _, flags, outcome, *_ = asked.stderr.splitlines()
    assert outcome.strip() == "2 groups, 2 categories, N = 20: 'said yes' and 'no'"
    answered = command("fit", path, *shlex.split(flags))
    assert answered.stderr.splitlines() == [
        "Read 2 groups, 2 categories, N = 20.",
        "Note: took 'patient' as the groups, 'said yes' and 'no' as the categories.",
        "Note: ignored 'entry age'.",
    ]


TREES = pd.DataFrame({"oak": [12, 7, 1], "ash": [3, 19, 5]}, ["north", "south", "east"])


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (TREES.assign(year=[2019, 2019, 2020]), r"set_index\('year'\)"),
        (TREES.assign(site_id=[1, 5, 3]), "'site_id' is named like an index"),
        (TREES.assign(All=TREES.sum(axis=1)), "'All' is the total"),
        (TREES.set_axis(["conversions", "users"], axis=1) + np.array([0, 50]), "trials"),
    ],
)
def test_a_data_frame_gets_the_same_care(frame, cause):
    with pytest.raises(bs.InputError, match=cause):
        bs.fit(frame)
    assert bs.as_counts(frame, categories=frame.columns).total == frame.sum().sum()


def test_a_data_frame_with_a_row_of_totals_is_refused():
    with pytest.raises(bs.InputError, match="row 'Total'"):
        bs.fit(with_margins(TREES).drop(columns="Total"))
    with pytest.raises(bs.InputError, match="row 'Total'"):
        bs.fit(with_margins(TREES)["oak"])
