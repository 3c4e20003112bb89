"""Rows of Arrow data, as the JSON or CSV that it was made from would give them."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from inspect_verdict.base.errors import VerdictError


def parquet_rows(file: BinaryIO, name: str, label_names: bool) -> Iterator[Any]:
    try:
        parquet = pq.ParquetFile(file)
        schema = parquet.schema_arrow
        rows = without_padding((row for batch in parquet.iter_batches(1000) for row in batch_rows(batch)), schema)
        features = (schema.metadata or {}).get(b"huggingface", b"")
        # Datasets takes two seconds to import, so it is asked only when the file holds something of its own.
        if b'"ClassLabel"' in features or b'"Json"' in features:
            from inspect_verdict.cases.huggingface import schema_converter

            rows = map(schema_converter(schema, label_names), rows)
        yield from rows
    except pa.ArrowException as error:
        raise VerdictError(f"{name} cannot be read as Parquet: {error}") from error


def batch_rows(batch: Any) -> list[dict[str, Any]]:
    for index, field in enumerate(batch.schema):
        if pa.types.is_float32(field.type):
            # By way of its shortest spelling, or 0.1 would become 0.10000000149011612.
            batch = batch.set_column(index, field.name, batch.column(index).cast(pa.string()).cast(pa.float64()))
    has_maps = any("map<" in str(field.type) for field in batch.schema)
    rows: list[dict[str, Any]] = batch.to_pylist(maps_as_pydicts="lossy" if has_maps else None)
    return rows


def without_padding(rows: Iterator[Any], schema: Any) -> Iterator[Any]:
    """Arrow gives each struct the keys of all others, as nulls. In a call's arguments they would be expected."""
    nested = [field.name for field in schema if str(field.type).count("struct<") > 1]
    for row in rows:
        for name in nested:
            row[name] = _unpadded(row[name], keep=True)
        yield row


def _unpadded(value: Any, keep: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _unpadded(item) for key, item in value.items() if keep or item is not None}
    return [_unpadded(item, keep) for item in value] if isinstance(value, list) else value
