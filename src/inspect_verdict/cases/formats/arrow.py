"""Rows of Arrow data, as the JSON or CSV that it was made from would give them."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from inspect_verdict.base import VerdictError
from inspect_verdict.cases.formats.rows import fold


def parquet_rows(
    file: BinaryIO, name: str, wanted: Collection[str], converter: Callable[[Any], Callable[[Any], Any]]
) -> Iterator[Any]:
    """The rows of a Parquet file, with at least the `wanted` columns, or all if none is named.

    `converter` takes a schema in which Datasets stored class labels or JSON, and gives what applies them to a row.
    """
    try:
        parquet = pq.ParquetFile(file)
        schema = parquet.schema_arrow
        if len(set(schema.names)) < len(schema.names):
            raise VerdictError(f"{name} has two columns of one name. Rename one.")
        batches = parquet.iter_batches(1000, columns=_columns_to_read(schema.names, wanted))
        rows = without_padding((row for batch in batches for row in batch_rows(batch)), schema)
        features = (schema.metadata or {}).get(b"huggingface", b"")
        # Datasets takes two seconds to import, so it is asked only when the file holds something of its own.
        if b'"ClassLabel"' in features or b'"Json"' in features:
            rows = map(converter(schema), rows)
        yield from rows
    except (pa.ArrowException, OverflowError) as error:
        raise VerdictError(f"{name} cannot be read as Parquet: {error}") from error


def _columns_to_read(present: list[str], wanted: Collection[str]) -> list[str] | None:
    """The columns to read, since others may be large or unreadable. None for all, to list them if one is missing."""
    found = [[name for name in present if f"{fold(one)}.".startswith(f"{fold(name)}.")] for one in wanted]
    needed = [name for name in present if any(name in names for names in found)]
    # pyarrow takes a dot in a name for a path.
    return needed if needed and all(found) and not any("." in name for name in needed) else None


def batch_rows(batch: Any) -> list[dict[str, Any]]:
    """The rows of a record batch, as dicts."""
    for index, field in enumerate(batch.schema):
        if pa.types.is_float32(field.type):
            # By way of its shortest spelling, or 0.1 would become 0.10000000149011612.
            batch = batch.set_column(index, field.name, batch.column(index).cast(pa.string()).cast(pa.float64()))
    has_maps = any("map<" in str(field.type) for field in batch.schema)
    rows: list[dict[str, Any]] = batch.to_pylist(maps_as_pydicts="lossy" if has_maps else None)
    return rows


def without_padding(rows: Iterator[Any], schema: Any) -> Iterator[Any]:
    """The rows without the null keys that Arrow gives each struct, which would count as a call's arguments."""
    nested = [field.name for field in schema if str(field.type).count("struct<") > 1]
    for row in rows:
        for name in nested:
            if name in row:
                row[name] = _drop_null_keys(row[name], keep=True)
        yield row


def _drop_null_keys(value: Any, keep: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _drop_null_keys(item) for key, item in value.items() if keep or item is not None}
    return [_drop_null_keys(item, keep) for item in value] if isinstance(value, list) else value
