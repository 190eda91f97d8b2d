"""Formats that hold a sparse matrix: Matrix Market, with the labels of 10x Genomics, and BIOM."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pandas as pd
from scipy import sparse

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.reading.assembling import first_labels
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.validation import checked_table
from bayes_smooth.support.errors import InputError, require_size
from bayes_smooth.support.files import PathLike, peek, read_text

_MAX_SIDE = 10**8
_MAX_CELLS = 10**9
_FOR_TABLES = ("group", "category", "count", "ignore", "successes", "trials", "where", "shape")


def file_in(path: PathLike) -> PathLike:
    """The matrix of a 10x folder; any other path as it is."""
    return _beside(Path(path) / "matrix.mtx", "matrix.mtx") or path


def read_matrix(stream: IO[bytes], path: PathLike, options: ReadOptions) -> Counts | None:
    """None if the file has none of these formats."""
    head = peek(stream, 2000)
    is_biom = head.lstrip().startswith(b"{") and (
        b"Biological Observation Matrix" in head or str(path).endswith(".biom")
    )
    if head[:14].lower() == b"%%matrixmarket":
        counts = _matrix_market(stream, Path(path), options)
    elif is_biom or head.startswith(b"\x89HDF"):
        try:
            matrix, observations, samples = _biom_json(stream) if is_biom else _biom_hdf5(stream)
        except (ValueError, KeyError, TypeError, IndexError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"cannot read the BIOM table: {error!r}") from None
        counts = _counts(matrix.T, samples, observations, options, "the samples of the BIOM table")
    else:
        return None
    if unused := [name for name in _FOR_TABLES if getattr(options, name)]:
        raise InputError("a matrix has no columns to pick", options=unused)
    return counts


def _counts(matrix: Any, groups: Any, categories: Any, options: ReadOptions, source: str) -> Counts:
    if 0 in matrix.shape:
        raise InputError("the matrix is empty")
    groups, categories = pd.Index(groups), pd.Index(categories)
    if (len(groups), len(categories)) != matrix.shape:
        raise InputError("its labels do not match the size of the matrix")
    if not (groups.is_unique and categories.is_unique):
        raise InputError("some of its labels repeat")
    if options.round and matrix.data.max(initial=0) > 1:
        matrix.data = matrix.data.round()
    table = checked_table(matrix, lambda i, j: f"{str(groups[i])!r} / {str(categories[j])!r}")
    counts = Counts(table, categories, groups)
    note = f"took {source} as the groups; the categories are {first_labels(counts)}"
    return replace(counts, notes=(note,))


def _matrix_market(stream: IO[bytes], path: Path, options: ReadOptions) -> Counts:
    from scipy.io import mmread

    banner = stream.readline().lower().split()
    if len(banner) != 5 or banner[1] != b"matrix" or banner[3] == b"complex":
        raise InputError("only a Matrix Market matrix of real numbers can be read, not this kind")
    start, is_from_10x = stream.tell(), peek(stream, 300).count(b"%metadata_json") > 0
    lines = (line for line in stream if line.strip() and not line.startswith(b"%"))
    try:
        n_rows, n_columns, *filled = map(int, next(lines, b"").split())
        require_size(max(n_rows, n_columns), _MAX_SIDE, "One side of the matrix", "")
        require_size(filled[0] if filled else n_rows * n_columns, _MAX_CELLS, "The matrix", "")
        # Told that they are integers, SciPy reads 1e+05 as 1 and 2.7 as 2.
        with tempfile.TemporaryFile() as copy:
            copy.write(b"%%MatrixMarket " + b" ".join(banner[1:]).replace(b"integer", b"real"))
            stream.seek(start - 1)
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            matrix = sparse.coo_array(mmread(copy, spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise InputError(f"cannot read the Matrix Market file: {error}") from None
    rows = _labels_beside(path, "features.tsv") or _labels_beside(path, "genes.tsv")
    columns = _labels_beside(path, "barcodes.tsv")
    row_labels, column_labels = rows or range(1, n_rows + 1), columns or range(1, n_columns + 1)
    if is_from_10x or (rows and columns):
        return _counts(matrix.T, column_labels, row_labels, options, "the 10x matrix's columns")
    if options.transpose:
        return _counts(matrix.T, column_labels, row_labels, options, "the columns")
    return _counts(matrix, row_labels, column_labels, options, "the rows")


def _beside(matrix: Path, name: str) -> Path | None:
    """The file of this name in a 10x set, whose files may share a prefix."""
    prefix, found, _ = matrix.name.partition("matrix.mtx")
    files = [matrix.with_name(f"{prefix}{name}{suffix}") for suffix in ("", ".gz")] if found else []
    return next((file for file in files if file.is_file()), None)


def _labels_beside(matrix: Path, name: str) -> list[str]:
    file = _beside(matrix, name)
    return [line.split("\t")[0] for line in read_text(file).splitlines() if line] if file else []


def _biom_json(stream: IO[bytes]) -> tuple[Any, list[str], list[str]]:
    table = json.load(stream)
    rows, columns = ([str(each["id"]) for each in table[side]] for side in ("rows", "columns"))
    if table["matrix_type"] == "dense":
        return sparse.coo_array(table["data"], dtype=float), rows, columns
    row, column, value = zip(*table["data"], strict=True)
    return sparse.coo_array((value, (row, column)), (len(rows), len(columns)), float), rows, columns


def _biom_hdf5(stream: IO[bytes]) -> tuple[Any, list[str], list[str]]:
    import h5py

    with h5py.File(stream) as file:
        if "format_version" in file.attrs:
            raise InputError("this holds saved results, not counts; report renders them")
        if "observation/matrix" not in file:
            raise InputError("of HDF5 files, only BIOM tables can be read")
        rows, columns = (
            file[f"{side}/ids"].asstr()[:].tolist() for side in ("observation", "sample")
        )
        parts = tuple(
            file[f"observation/matrix/{part}"][:] for part in ("data", "indices", "indptr")
        )
    matrix = sparse.csr_array(parts, (len(rows), len(columns)))
    matrix.check_format()
    return matrix, rows, columns
