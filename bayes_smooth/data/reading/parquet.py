"""Parquet files and folders. Raw observations are counted a row group at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bayes_smooth.data.reading import names, picking
from bayes_smooth.data.reading.grid import Grid, Texts
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.numerics.arrays import THREADS
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import PathLike, protect
from bayes_smooth.support.words import quoted

_BATCH_ROWS = 1 << 20
_TALLY = "\0"  # a column name that cannot clash with the user's

type _Counted = tuple[list[Any], dict[str, Any]]
"""Tables of distinct rows with their tallies, and each column's dictionary of labels."""


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise InputError(f"cannot read it as Parquet: {error}") from None


def parquet_grid(stream: IO[bytes], options: ReadOptions) -> Grid:
    is_on_disk = hasattr(stream, "raw") and isinstance(stream.name, str)
    with (
        _explaining_errors(),
        pa.OSFile(stream.name) if is_on_disk else pa.PythonFile(stream) as source,
    ):
        file = pq.ParquetFile(source)

        def count_share(columns: list[str], start: int) -> _Counted:
            own = pq.ParquetFile(source, metadata=file.metadata, read_dictionary=columns)
            batches = (
                batch
                for row_group in range(start, file.num_row_groups, THREADS)
                for batch in own.iter_batches(_BATCH_ROWS, [row_group], columns, use_threads=False)
            )
            return _counted(batches, _categorical(file.schema_arrow))

        def count(columns: list[str]) -> list[_Counted]:
            with ThreadPoolExecutor(THREADS) as pool:
                return list(pool.map(partial(count_share, columns), range(THREADS)))

        return _read(file.schema_arrow, file.read, count, options)


def folder_grid(path: PathLike, options: ReadOptions) -> Grid:
    """The keys in folder names such as site=north become the first columns."""
    import pyarrow.dataset as ds

    with _explaining_errors():
        found = ds.dataset(path, format="parquet", partitioning="hive")
        if not found.files:
            raise InputError("the folder holds no Parquet or 10x files")
        keys = [key for key in found.partitioning.schema.names if f"{key}=" in found.files[0]]
        # As text, or the key 007 would become 7.
        by_text = ds.partitioning(pa.schema([(key, pa.string()) for key in keys]), flavor="hive")
        dataset = ds.dataset(path, format="parquet", partitioning=by_text)
        for file in dataset.files:
            protect(file)
        order = dict.fromkeys([*keys, *dataset.schema.names])
        schema = pa.schema(map(dataset.schema.field, order), dataset.schema.metadata)

        def count(columns: list[str]) -> list[_Counted]:
            return [
                _counted(dataset.to_batches(columns, batch_size=_BATCH_ROWS), _categorical(schema))
            ]

        return _read(schema, dataset.to_table, count, options)


def _read(
    schema: Any,
    read: Callable[..., Any],
    count: Callable[[list[str]], list[_Counted]],
    options: ReadOptions,
) -> Grid:
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    stored = (schema.pandas_metadata or {}).get("index_columns", [])
    index = [name for name in stored if isinstance(name, str)]
    flat = [name for name in dict.fromkeys([*index, *schema.names]) if name not in nested]
    if not flat:
        raise InputError("every column holds lists or records")
    if _holds_observations([schema.field(name) for name in flat if name not in index], options):
        headings = picking.Headings(flat, np.arange(len(flat)) + 1)
        wanted = headings.of_observations(options)
        columns = [
            flat[position] for position in wanted if options.category or flat[position] not in index
        ]
        grid, dictionaries = _observation_grid(count(columns))
        grid = replace(grid, numbers=headings.numbers[list(map(flat.index, columns))])
    else:
        table = _with_range_index(read(columns=flat), stored)
        n_labels = table.num_columns - len(flat) + len(index)
        grid, columns = _grid(table, n_labels if n_labels == 1 else 0), table.column_names
        dictionaries = _dictionaries(table.to_batches(), {})
    levels = {
        int(number): _levels(schema, name, dictionaries.get(name))
        for number, name in zip(grid.numbers, columns, strict=True)
    }
    grid = replace(grid, levels={number: known for number, known in levels.items() if known})
    return grid.noting(f"ignored {quoted(nested)}, of lists or records") if nested else grid


def _with_range_index(table: Any, stored: list[Any]) -> Any:
    """pandas keeps an evenly spaced index in the metadata alone. Its default one says nothing."""
    for index in stored:
        if not isinstance(index, dict):
            continue
        labels = range(index["start"], index["stop"], index["step"])
        is_default = index["name"] is None and labels == range(table.num_rows)
        if len(labels) == table.num_rows and not is_default:
            return table.add_column(0, str(index["name"] or ""), pa.array(labels))
    return table


def _levels(schema: Any, name: str, labels: Any) -> list[str] | int | None:
    """Of a categorical column. Parquet keeps those that are text, and pandas their number."""
    if labels:
        return list(Texts(labels.to_pandas()).labels(np.arange(len(labels))))
    described = (schema.pandas_metadata or {}).get("columns", [])
    facts = next((each["metadata"] for each in described if each["name"] == name), None)
    return facts.get("num_categories") if facts else None


def _holds_observations(fields: list[Any], options: ReadOptions) -> bool:
    if options.shape is not None or options.count is not None:
        return options.shape == "observations"
    if any(names.is_count(field.name) for field in fields):
        return False
    numeric = [pa.types.is_integer(f.type) or pa.types.is_floating(f.type) for f in fields]
    return numeric == [False] or bool(options.category and not any(numeric))


def _categorical(schema: Any) -> list[str]:
    return [field.name for field in schema if pa.types.is_dictionary(field.type)]


def _decoded(column: Any) -> Any:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _dictionaries(batches: Iterable[Any], known: dict[str, Any]) -> dict[str, Any]:
    """Add the labels of categorical columns to those that are known, in order."""
    for batch in batches:
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            if pa.types.is_dictionary(column.type):
                labels = column.dictionary.cast(pa.string())
                known[name] = pc.unique(pa.concat_arrays([known.get(name, labels[:0]), labels]))
    return known


def _summed(tables: list[Any]) -> Any:
    merged = pa.concat_tables(tables)
    columns = merged.column_names[:-1]
    sums = merged.group_by(columns, use_threads=False).aggregate([(_TALLY, "sum")])
    return sums.rename_columns([*columns, _TALLY])


def _count_batch(batch: Any) -> Any:
    columns, first = batch.schema.names, batch.column(0)
    if len(columns) == 1 and pa.types.is_dictionary(first.type) and not first.null_count:
        # The file already holds each label as a small integer; no string is touched.
        times = np.bincount(first.indices.to_numpy(), minlength=len(first.dictionary))
        return pa.table({columns[0]: first.dictionary, _TALLY: times}).filter(times > 0)
    counted = pa.table(batch).group_by(columns, use_threads=False).aggregate([([], "count_all")])
    return pa.table(list(map(_decoded, counted.columns)), names=[*columns, _TALLY])


def _counted(batches: Iterable[Any], categorical: list[str]) -> _Counted:
    parts: list[Any] = []
    dictionaries: dict[str, Any] = {}
    for batch in batches:
        parts.append(_count_batch(batch))
        kept = [name for name in batch.schema.names if name in categorical]
        _dictionaries([batch.select(kept)], dictionaries)
        if sum(map(len, parts[1:])) > max(len(parts[0]), _BATCH_ROWS):
            parts = [_summed(parts)]
    return parts, dictionaries


def _observation_grid(shares: list[_Counted]) -> tuple[Grid, dict[str, Any]]:
    """The distinct rows, commonest first, with how often each occurs."""
    parts = [part for own, _ in shares for part in own]
    if not parts:
        raise InputError("the table has no rows")
    table = _summed(parts)
    columns = table.column_names[:-1]
    table = table.sort_by([(_TALLY, "descending"), *((name, "ascending") for name in columns)])
    repeats = np.append(1, table[_TALLY].to_numpy())
    grid = replace(_grid(table.select(columns)), repeats=repeats, unit="distinct row")
    dictionaries = {
        name: pc.unique(pa.concat_arrays([own[name] for _, own in shares if name in own]))
        for name in shares[0][1]
    }
    return replace(grid, may_have_totals=False), dictionaries


def _grid(table: Any, n_labels: int = 0) -> Grid:
    codes = np.empty((table.num_rows + 1, table.num_columns), dtype=np.int32)
    codes[0] = np.arange(table.num_columns)
    header = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    texts, size = [pa.array(header, pa.string())], table.num_columns
    for index, column in enumerate(table.columns):
        encoded = pc.dictionary_encode(_decoded(column), null_encoding="encode").combine_chunks()
        codes[1:, index] = encoded.indices.to_numpy() + size
        texts.append(encoded.dictionary.cast(pa.string()).fill_null(""))
        size += len(texts[-1])
    lines = np.arange(len(codes), dtype=np.int32)
    cells, numbers = Texts(pa.concat_arrays(texts).to_pandas()), codes[0] + 1
    return Grid(codes, cells, lines, numbers, unit="row", header=True, n_labels=n_labels)
