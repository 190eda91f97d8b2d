"""Files as people save them."""

import contextlib
import gzip

import numpy as np
import pandas as pd
import pytest
from conftest import content
from hypothesis import given, settings
from hypothesis import strategies as st

import bayes_smooth as bs

PAIRS = {"café": 1200, "NA": 3, "007": 0}
CLEAN = "word,count\ncafé,1200\nNA,3\n007,0\n"
WIDE = {"g": {"a": 1, "b": 20}, "h": {"a": 0, "b": 4}}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace(",", "\t").replace("1200", "1,200"),
        CLEAN.replace(",", ";").replace("1200", "1.200"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("1200", "1\u00a0200"),
        CLEAN.replace("1200", "1.2E+03").replace(",3", ",3.0"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Words, counted in 2024\n\n" + CLEAN,
        "Source,Lab\nYear,2024\n" + CLEAN,
        "# made by hand\n" + CLEAN + "\nSource: our own notes\n",
        CLEAN.replace("NA", ",\n\nNA"),
        CLEAN + "Total,1203\n",
        CLEAN.split("\n", 1)[1],
        "count,word\n1200,café\n3,NA\n0,007\n",
        ",word,count\n0,café,1200\n1,NA,3\n2,007,0\n",
        "rank,word,n,percent\n1,café,1200,99.75\n2,NA,3,0.25\n3,007,0,0\n",
        "word,count,notes\ncafé,1200,common\nNA,3,\n007,0,\n",
        "word,count\ncafé,1000\nNA,3\ncafé,200\n007,0\n",
        "café,NA,007\n1200,3,0\n",
        "   1200 café\n      3 NA\n      0 007\n",
        '{"café": 1200, "NA": 3, "007": 0}',
        "café\t1200\nNA\t3\n007\t0\n__no_feature\t14\n__ambiguous\t2\n",
    ],
)
def test_label_and_count(write, text):
    assert content(bs.read_counts(write(text))) == PAIRS


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("site,a,b\ng,1,20\nh,0,4\n", {}),
        ("Survey of 2024,,\n,a,b\ng,1,20\nh,0,4\n", {}),
        ("site;a;b;Total\ng;1;20;21\nh;0;4;4\nTotal;1;24;25\n", {}),
        ("site,a,b\ng,1,20\nh,,4\n", {"empty_as_zero": True}),
        ('"g"\t"h"\n"a"\t1\t0\n"b"\t20\t4\n', {"transpose": True}),
        (
            "# from biom\n#OTU "
            "ID\tg\th\ttaxonomy\na\t1.0\t0.0\tk__A; p__B\nb\t20.0\t4.0\tk__A; p__C\n",
            {},
        ),
        ("group,category,count\ng,a,1\ng,b,20\nh,b,4\n", {}),
        ("word,doc,n\na,g,1\nb,g,20\nb,h,4\nTotal,,25\n", {}),
        ("doc,word,n\ng,a,1\ng,b,20\ng,Total,21\nh,b,4\nh,Total,4\n", {}),
        (
            "u,v,w,k\ng,a,x,1\ng,b,x,20\nh,b,x,4\nh,b,y,9\n",
            {"group": "u", "category": "v", "count": "k", "where": "w=x"},
        ),
        (
            "u,v,t\ng,a,1\n" + "g,b,2\n" * 20 + "h,b,3\n" * 4,
            {"group": "u", "category": "v", "shape": "observations"},
        ),
        (
            "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tg\th\n"
            "a\tc1;c1\t1;50\t9;70\t+;+\t30\t1\t0\nb\tc2\t5\t9\t-\t5\t20\t4\n",
            {},
        ),
        ("gene,length,g,h\na,90,1,0\nb,70,20,4\n", {"category": "gene", "count": ["g", "h"]}),
        ('{"g": {"a": 1, "b": 20}, "h": {"b": 4}}', {}),
    ],
)
def test_groups(write, text, options):
    assert content(bs.read_counts(write(text), **options)) == WIDE


@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        ("word,count\ntotal,5\na,2\nb,9\n", {}, {"total": 5, "a": 2, "b": 9}),
        ("word,count\na,2\ntotal,5\nb,3\n", {}, {"a": 2, "total": 5, "b": 3}),
        ("word,5\nname,3\n", {}, {"word": 5, "name": 3}),
        ("allele,count\n15.2,4\n15.20,1\n9,2\n", {}, {"15.2": 4, "15.20": 1, "9": 2}),
        ("1,10\n2,12\n3,9\n", {}, {"1": 10, "2": 12, "3": 9}),
        ('"\t5\n#\t2\n,\t7\nit\t1\n"x\t3\n', {}, {'"': 5, "#": 2, ",": 7, "it": 1, '"x': 3}),
        ("  12 a, b\n   3 7\n", {}, {"a, b": 12, "7": 3}),
        ("315\n108\n32\n", {}, {"1": 315, "2": 108, "3": 32}),
        ("colour\nred\nblue\nred\n", {}, {"red": 2, "blue": 1}),
        ("colour,\nred,\nblue,\nred,\n", {}, {"red": 2, "blue": 1}),
        ("red\nblue\nred\n", {}, {"red": 2, "blue": 1}),
        ("6\n1\n6\n", {"shape": "observations"}, {"6": 2, "1": 1}),
        (
            "The cat’s hat; the END. नमस्ते",
            {"shape": "text"},
            {"the": 2, "cat's": 1, "hat": 1, "end": 1, "नमस्ते": 1},
        ),
        ("successes,trials\n3,10\n", {}, {"success": 3, "failure": 7}),
        ("lab,tumours,n\nx,3,10\n", {}, {"x": {"success": 3, "failure": 7}}),
        ("name,1880,1881\nAnn,3,4\n", {}, {"Ann": {"1880": 3, "1881": 4}}),
        ("plot,oak,ash\n7,3,4\n9,0,1\n", {"merge": True}, {"oak": 3, "ash": 5}),
        ("arm,yes,no\nx,3,1\ny,2,5\n", {"merge": True}, {"yes": 5, "no": 6}),
        ("lab,control,treatment\nx,3,1\ny,2,5\n", {"merge": True}, {"control": 5, "treatment": 6}),
        ("yes,no\n3,1\n", {}, {"yes": 3, "no": 1}),
        ("a,2.6\nb,7.1\n", {"round": True}, {"a": 3, "b": 7}),
        ("a,1.200\nb,7\n", {"thousands": "."}, {"a": 1200, "b": 7}),
        ("語,3\n字,1\n".encode("shift_jis"), {"encoding": "shift_jis"}, {"語": 3, "字": 1}),
        (",w\n0,a\n1,a\n2,a\n3,b\n", {}, {"a": 3, "b": 1}),
        (",w\n0,a\n1,a\n2,a\n3,b\n", {"shape": "observations"}, {"a": 3, "b": 1}),
        ("id,g,w\n1,x,a\n2,y,a\n", {"group": "g", "category": "w"}, {"x": {"a": 1}, "y": {"a": 1}}),
        ("0\na\na\nb\n", {}, {"a": 2, "b": 1}),
        ("0,1\na,3\nb,2\n", {}, {"a": 3, "b": 2}),
        ("word,0\na,3\nb,2\nc,1\n", {}, {"a": 3, "b": 2, "c": 1}),
        ('"Var1" "Freq"\n"1" "a" 5\n"2" "b" 3\n', {}, {"a": 5, "b": 3}),
        ('"x"\n"a" 5\n"b" 3\n', {}, {"a": 5, "b": 3}),
        ("chrom,variants\n1,50\n2,30\nX,9\n", {}, {"1": 50, "2": 30, "X": 9}),
        ("x,n\n1,3\n2,4\n3+,5\n", {}, {"1": 3, "2": 4, "3+": 5}),
        ("word,count\nall,10\ncat,6\ndog,4\n", {}, {"all": 10, "cat": 6, "dog": 4}),
        ("g,y,no,may,n\nA,3,5,2,10\nB,1,0,0,1\n", {"merge": True}, {"y": 4, "no": 5, "may": 2}),
        ('the 10\n, 8\n" 5\n; 2\ncat 1\n', {}, {"the": 10, ",": 8, '"': 5, ";": 2, "cat": 1}),
        ('[["the", 10], ["cat", 4]]', {}, {"the": 10, "cat": 4}),
        ("g,w,n\nx,a,1\ny,a,2\nz,a,4\n", {"where": ["g=x", "g=y"]}, {"a": 3}),
        ("x\n 0  1 \n10  3 \n", {}, {"0": 10, "1": 3}),
        ("\nred big   c \n      1  20 \n  d \n  3 \n", {}, {"red big": 1, "c": 20, "d": 3}),
        ("type,age\na,50\na,61\nb,40\na,33\n", {}, {"a": 3, "b": 1}),
        ("k\tn\na;b\t3\nc;d\t2\n", {}, {"a;b": 3, "c;d": 2}),
        ("city\nNew York    3\nSan Jose    2\ndtype: int64", {}, {"New York": 3, "San Jose": 2}),
        ("|k|n|\n|-|--|\n|a\\|b|3|\n|c|2|\n", {}, {"a|b": 3, "c": 2}),
        ("k,n\nAll,7\nx,1\ntotal,1\nTotal,9\n", {}, {"All": 7, "x": 1, "total": 1}),
        ("k,n\nTotal Recall,4\nUp,4\nJaws,1\n", {}, {"Total Recall": 4, "Up": 4, "Jaws": 1}),
        ("k,n\na,1\nb,2\nTotal,3\n", {"keep_totals": True}, {"a": 1, "b": 2, "Total": 3}),
        ("answer\nyes\nNA\nno\nyes\n", {"where": "answer!=NA"}, {"yes": 2, "no": 1}),
        ("s,x,y,a,b\ng,7,8,1,2\n", {"ignore": "x:y"}, {"g": {"a": 1, "b": 2}}),
        ("a,1\n", {"categories": "3e0"}, {"a": 1, "(unseen 1)": 0, "(unseen 2)": 0}),
    ],
)
def test_other_shapes(write, text, options, wanted):
    assert content(bs.read_counts(write(text), **options)) == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("word,count\n", "no rows"),
        ("word,count\na,3\nb,-1\n", "line 3.*'b'.*negative"),
        ("word,count\na,3\n\nb,\n", "line 4.*missing"),
        ("word,count\na,many\nb,3\n", "line 2.*not a number"),
        ("word,count\na,x\nb,y\nc,3\n", "line 2.*not a number"),
        ("a,n/a\nb,3\nc,1\n", "line 1.*missing"),
        ("a,\nb,3\nc,1\n", "line 1.*missing"),
        ("a,3\nb,inf\n", "line 2.*infinite"),
        ("site,a,b\ng,1,x\nh,2,3\n", "line 2.*'g' / 'b'"),
        ("word,count\na,1,234\nb,3\n", "line 2 has more cells"),
        ("make;petrol;All\nx;0,25;0,25\ny;0,75;0,75\nAll;1,0;1,0\n", "proportions"),
        ("x,percent\na,50\nb,50\n", "proportions"),
        ("w,0\na,3\nb,2\nc,1\n", "header=True"),
        ("type,k\na,50\na,61\nb,40\na,33\n", "shape='observations'"),
        ("A,C,G\n0,20,3\n1,5,30\n2,0,1\n", "count='A:G'"),
        ("the cat 10\nsat on 8\n", r"category=\['1', '2'\]"),
        ("My survey\n\ncolour\nred\nred\n", "--skip"),
        ("cyl\n 4  6  8\n11  7 14\n", "header=True"),
        ("a,25%\nb,75%\n", "percentage"),
        ("a,2.5\nb,7\n", "round=True"),
        ("a,1.200\nb,7\n", "thousands='.'"),
        ("x,y\n5,2\n9,4\n", "category='x'"),
        ("tree,1,2\noak,3,4\n", "header=True"),
        ("year,name,sex,count\n1880,Ann,F,3\n1881,Ann,F,4\n", "category='name'"),
        ("It was a dark night, and stormy.\nThe end came soon, too.\n", "--shape text"),
        ("a,3\nb,4\nGrand Total,9\n", "not the sum"),
        ("hits,trials\n11,10\n", "more than"),
        ('word,count\n"a,1\nb,2\nc",3\nd,4\n', "quotation mark"),
        ("a,1\n" * 300 + "b,2,3,4,5\n", "line 301"),
        (b"PK\x03\x04broken", "workbook"),
        (b"PAR1broken", "Parquet"),
        (gzip.compress(b"a,1\n" * 99, mtime=0)[:-9], "cannot read"),
        ("%%MatrixMarket matrix coordinate integer general\n999999999999 5 1\n1 1 1\n", "limit"),
    ],
)
def test_refusals_name_the_cause(write, text, message):
    with pytest.raises(bs.InputError, match=message):
        bs.read_counts(write(text))


def test_what_is_dropped_or_added_is_noted(write):
    notes = bs.read_counts(write("My words\nword,count\na,1\na,2\nA,4\nTotal,7\n")).notes
    for word in ("skipped line 1", "1 repeated label", "dropped 'Total'", "differ only in case"):
        assert any(word in note for note in notes)


def test_declared_categories_from_a_file(write):
    counts = bs.read_counts(
        write("b,2\n007,1\n"), categories=write("\ufeffword\r\n007\r\nb\r\nNA\r\n", "v.csv")
    )
    assert content(counts) == {"b": 2, "007": 1, "NA": 0}


def test_files_longer_than_one_chunk(write):
    labels = np.random.default_rng(0).choice(["é", "b", "null"], 1_200_000)
    counts = bs.read_counts(write("word\n" + "\n".join(labels)))
    assert content(counts) == pd.Series(labels).value_counts().to_dict()


CELLS = [
    "a",
    "word",
    "count",
    "n",
    "Total",
    "",
    "0",
    "1",
    "7",
    "1,200",
    "1.5",
    '"',
    "#",
    "id",
    "NA",
]


@settings(max_examples=400)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5),
    st.sampled_from(",;\t "),
    st.sampled_from([None, "wide", "long", "observations", "counts", "trials"]),
)
def test_any_file_gives_counts_or_a_clear_error(tmp_path_factory, rows, delimiter, shape):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(delimiter.join, rows)))
    with contextlib.suppress(bs.InputError):
        assert bs.fit(bs.read_counts(path, shape=shape)).mean.sum(
            "category"
        ).values == pytest.approx(1)
