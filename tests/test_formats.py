"""Encodings, workbooks, Parquet and sparse matrices."""

import gzip
import io
import json

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import command, content
from scipy import io as scipy_io
from scipy import sparse

import bayes_smooth as bs

WIDE = {"g": {"a": 1, "b": 20}, "h": {"a": 0, "b": 4}}


@pytest.mark.parametrize(
    ("labels", "encoding", "named"),
    [
        (["кошка", "собака", "дом"], "cp1251", "cp1251"),
        (["ねこ", "いぬ", "東京"], "shift_jis", "cp932"),
        (["München", "Köln", "Gießen"], "cp1252", "cp1252"),
        (["München", "東京", "дом"], "utf-16", "utf-16"),
        (["München", "東京", "дом"], "utf-8", None),
        (["a", "b", "c"], "ascii", None),
    ],
)
def test_an_encoding_other_than_utf_8_is_named(write, labels, encoding, named):
    text = "word,count\n" + "".join(f"{label},3\n" for label in labels)
    counts = bs.read_counts(write(text.encode(encoding)))
    assert list(counts.named) == labels
    assert [note for note in counts.notes if "decoded" in note] == [f"decoded as {named}"] * bool(
        named
    )


def test_a_stray_byte_shows_in_the_line_that_says_what_was_read(write):
    result = command("fit", write("word,count\ncafé,3\nx".encode() + b"\xe9,2\n"))
    assert result.stderr.startswith("Read 1 group, 2 categories, N = 5, decoded as ")


def test_na_among_observations_is_kept_and_pointed_out(write):
    counts = bs.read_counts(write("answer\nyes\nNA\nyes\n"))
    assert content(counts) == {"yes": 2, "NA": 1}
    assert any("kept 'NA' as a category" in note for note in counts.notes)


def test_workbooks(tmp_path):
    path = tmp_path / "counts.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(["About these data"]).to_excel(
            book, sheet_name="notes", index=False, header=False
        )
        pd.DataFrame(WIDE).T.to_excel(book, sheet_name="data", startrow=2, startcol=1)
    assert content(bs.read_counts(path)) == WIDE
    assert content(bs.read_counts(path, category="2", count="4")) == {"g": 20, "h": 4}
    with pytest.raises(bs.InputError, match="only 'notes' and 'data'"):
        bs.read_counts(path, sheet="other")


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("#DIV/0!", "'#DIV/0!'.* missing"),
        ("#N/A", "'#N/A'.* missing"),
        ("=B2+1", "formula with no saved value"),
        (1.125, "not whole"),
    ],
)
def test_a_bad_cell_of_a_workbook_never_passes_for_zero(tmp_path, cell, cause):
    path = workbook(
        tmp_path / "x.xlsx", [["site", "a", "b"], ["g", 1, 2], ["h", 3, 4], ["i", 5, cell]]
    )
    with pytest.raises(bs.InputError, match=f"row 4.*{cause}"):
        bs.read_counts(path, empty_as_zero=True, shape="wide", count="a:b")


def test_merged_cells_label_all_their_rows(tmp_path):
    rows = [["site", "species", "count"], ["g", "a", 1], [None, "b", 20], ["h", "c", 4]]
    counts = bs.read_counts(workbook(tmp_path / "x.xlsx", rows, ["A2:A3"]))
    assert content(counts) == {"g": {"a": 1, "b": 20, "c": 0}, "h": {"a": 0, "b": 0, "c": 4}}


def test_parquet(tmp_path):
    path = tmp_path / "counts.parquet"
    pd.DataFrame(WIDE).T.assign(tags=[["x"], []]).to_parquet(path)
    assert content(bs.read_counts(path)) == WIDE
    rng = np.random.default_rng(0)
    raw = pd.DataFrame(
        {"doc": rng.integers(3, size=5000), "word": rng.choice(["NA", "b", "total"], 5000)}
    )
    raw.to_parquet(path, row_group_size=700)
    wanted = pd.crosstab(raw["doc"].astype(str), raw["word"]).T.to_dict()
    options = {"shape": "observations", "group": "doc", "category": "word"}
    assert content(bs.read_counts(path, **options)) == wanted
    raw.to_parquet(tmp_path / "folder", partition_cols=["doc"])
    assert content(bs.read_counts(tmp_path / "folder", **options)) == wanted
    raw[["word"]].to_parquet(path, row_group_size=700)
    assert content(bs.read_counts(path)) == raw["word"].value_counts().to_dict()


def test_parquet_keeps_unused_levels_and_reports_nulls(tmp_path):
    path = tmp_path / "x.parquet"
    answers = pd.Categorical(["no", None, "no", "yes", None], ["yes", "maybe", "no"])
    pd.DataFrame({"answer": answers}).to_parquet(path, row_group_size=2)
    counts = bs.read_counts(path)
    assert list(content(counts).items()) == [("yes", 1), ("maybe", 0), ("no", 2)]
    assert "left out 2 rows with no label" in counts.notes
    assert content(bs.read_counts(path, where="answer!=no")) == {"yes": 1, "maybe": 0}
    pd.DataFrame({"face": pd.Categorical([1, 4], range(1, 7)), "n": [3, 2]}).to_parquet(path)
    assert bs.read_counts(path).d == 6


@pytest.mark.parametrize("index", [pd.RangeIndex(2019, 2021), pd.Index([7, 3], name="k")])
def test_parquet_keeps_its_index(tmp_path, index):
    frame = pd.DataFrame(WIDE).T.set_axis(index)
    frame.to_parquet(tmp_path / "x.parquet")
    assert content(bs.read_counts(tmp_path / "x.parquet")) == frame.rename(index=str).T.to_dict()


def test_a_partitioned_folder_of_counts(tmp_path):
    long = pd.DataFrame({"site": ["007", "007", "8"], "word": ["a", "b", "b"], "n": [1, 20, 4]})
    long.to_parquet(tmp_path / "folder", partition_cols=["site"])
    assert content(bs.read_counts(tmp_path / "folder")) == {"007": WIDE["g"], "8": WIDE["h"]}


BANNER = "%%MatrixMarket matrix coordinate integer general\n"


def test_matrix_market(write):
    text = io.BytesIO()
    scipy_io.mmwrite(text, sparse.coo_array([[1, 0], [20, 4], [0, 0]]))
    counts = bs.read_counts(write(gzip.compress(text.getvalue()), "m.mtx.gz"), transpose=True)
    assert counts.dense().tolist() == [[1, 20, 0], [0, 4, 0]]
    weights = write(BANNER + "1 2 2\n1 1 1e+05\n1 2 2.7\n")
    assert bs.read_counts(weights, round=True).dense().tolist() == [[100_000, 3]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BANNER + "1 2 1\n1 2 2.7\n", "not whole"),
        (BANNER + "1 2 2\n1 2 2\n", "Matrix Market"),
        (BANNER + "1 2 1\n5 2 2\n", "Matrix Market"),
        (BANNER.replace("integer", "funny") + "1 2 1\n1 2 2\n", "Matrix Market"),
        (BANNER.replace("matrix coo", "vector coo") + "3 1\n1 2\n", "not this kind"),
    ],
)
def test_bad_matrix_market_files(write, text, cause):
    with pytest.raises(bs.InputError, match=cause):
        bs.read_counts(write(text))


def test_a_10x_folder_has_its_cells_as_groups(write, tmp_path):
    write(gzip.compress(f"{BANNER}2 2 3\n1 1 1\n2 1 20\n2 2 4\n".encode()), "matrix.mtx.gz")
    write(gzip.compress(b"a\tA\tGene Expression\nb\tB\tGene Expression\n"), "features.tsv.gz")
    write("g\nh\n", "barcodes.tsv")
    assert content(bs.read_counts(tmp_path)) == WIDE
    assert content(bs.read_counts(tmp_path / "matrix.mtx.gz", transpose=True)) == WIDE


def test_biom_tables(write, tmp_path):
    table = {
        "format": "Biological Observation Matrix 1.0.0",
        "matrix_type": "sparse",
        "rows": [{"id": "a"}, {"id": "b"}],
        "columns": [{"id": "g"}, {"id": "h"}],
        "data": [[0, 0, 1.0], [1, 0, 20.0], [1, 1, 4.0]],
    }
    assert content(bs.read_counts(write(json.dumps(table), "t.biom"))) == WIDE
    matrix = sparse.csr_array([[1.0, 0], [20, 4]])
    with h5py.File(tmp_path / "h.biom", "w") as file:
        file["observation/ids"], file["sample/ids"] = ["a", "b"], ["g", "h"]
        for part in ("data", "indices", "indptr"):
            file[f"observation/matrix/{part}"] = getattr(matrix, part)
    assert content(bs.read_counts(tmp_path / "h.biom")) == WIDE
    bs.save(bs.compare([3, 1]), tmp_path / "saved.nc")
    with pytest.raises(bs.InputError, match="saved results"):
        bs.read_counts(tmp_path / "saved.nc")
