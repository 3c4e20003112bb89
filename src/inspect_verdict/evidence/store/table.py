"""`trials.parquet`: one row for each attempt, in the order of the runs and their attempts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from inspect_verdict.base import read_bytes
from inspect_verdict.evidence.records import Attempt, Result, Run
from inspect_verdict.evidence.rows import Descriptions, rows
from inspect_verdict.evidence.store.index import TRIALS, Index

_BATCH = 10_000


def _list(kind: Any) -> Any:
    """Parquet calls a list's items `element`, so only with that name does a table come back as it was written."""
    return pa.list_(pa.field("element", kind))


SCHEMA = pa.schema(
    {
        "run": pa.string(),
        "task": pa.string(),
        "model": pa.string(),
        "case_id": pa.string(),
        "epoch": pa.int32(),
        "attempt": pa.int32(),
        "final": pa.bool_(),
        "digest": pa.string(),
        "source_id": pa.string(),
        "tags": _list(pa.string()),
        "labels": pa.string(),
        "result": pa.string(),
        "input": pa.string(),
        "target": _list(pa.string()),
        "answer": pa.string(),
        "error": pa.string(),
        "limit": pa.string(),
        "invalidation": pa.string(),
        "scores": _list(pa.struct(dict.fromkeys(("scorer", "value", "reason", "history"), pa.string()))),
        "stop_reason": pa.string(),
        "answered_by": pa.string(),
        "cached": pa.bool_(),
        "tokens": pa.int64(),
        "cost": pa.float64(),
        "seconds": pa.float64(),
        "model_usage": pa.string(),
        "role_usage": pa.string(),
        "started_at": pa.string(),
        "total_time": pa.float64(),
        "working_time": pa.float64(),
        "uuid": pa.string(),
        "log": pa.string(),
        "member": pa.string(),
        "position": pa.int64(),
        "offset": pa.int64(),
        "retry": pa.int32(),
    }
)


def run_tables(run: Run, descriptions: Descriptions) -> Iterator[Any]:
    """The run's rows, some thousands at a time."""
    from pyarrow import json

    lines = rows(run, descriptions)
    while data := b"".join(islice(lines, _BATCH)):
        blocks = json.ReadOptions(use_threads=False, block_size=len(data))
        yield json.read_json(pa.BufferReader(data), blocks, json.ParseOptions(SCHEMA))


def write_table(path: Path, tables: Iterable[Any]) -> None:
    """Write tables as one Parquet file. Small ones are gathered, since many row groups would slow every reader."""
    with pq.ParquetWriter(path, SCHEMA, compression="zstd") as writer:
        waiting, size = [], 0
        for table in tables:
            waiting.append(table)
            if (size := size + len(table)) >= _BATCH:
                writer.write_table(pa.concat_tables(waiting))
                waiting, size = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))


def joined(tables: Iterable[Any]) -> Any:
    return pa.concat_tables([pa.Table.from_batches([], SCHEMA), *tables])


def open_table(index: Index, **options: Any) -> Any:
    """Open a report's table, from the very bytes whose digest was checked."""
    data = read_bytes(index.path(TRIALS))
    index.check_digest(TRIALS, sha256(data).hexdigest())
    return pq.ParquetFile(pa.BufferReader(data), **options)


def stored_table(index: Index) -> Any:
    return open_table(index).read(use_threads=False)


def with_scores(table: Any, runs: Sequence[Run]) -> Any:
    """The table with a column for each check: numbers if it has only numbers, otherwise text."""
    results = [attempt.result for run in runs for attempt in run.attempts]
    scores = {result: {s.check: s.status or s.value for s in result.scores} for result in set(results)}
    for name in dict.fromkeys(check.name for run in runs for check in run.info.checks):
        values = [scores[result].get(name) for result in results]
        worded = any(isinstance(value, str) for value in values)
        texts = (None if value is None else str(value) for value in values)
        table = table.append_column(f"score.{name}", pa.array(texts) if worded else pa.array(values, pa.float64()))
    return table


def read_runs(index: Index) -> tuple[Run, ...]:
    """Read a stored report's runs from its table."""
    attempts: dict[str, list[Attempt]] = {info.id: [] for info in index.document.runs}
    results: dict[str, Result] = {}

    def result(text: str) -> Result:
        return results.get(text) or results.setdefault(text, msgspec.json.decode(text, type=Result))

    shared: dict[str, Callable[[str], object]] = {"result": result, "source_id": str, "labels": str, "log": str}
    table = open_table(index, read_dictionary=["run", "tags.list.element", *shared])
    for batch in table.iter_batches(columns=["run", *Attempt.__struct_fields__], use_threads=False):
        fields = {name: _shared(batch[name], decode) for name, decode in shared.items()}
        fields["tags"] = _tuples(batch["tags"])
        columns = (fields[name] if name in fields else batch[name].to_pylist() for name in Attempt.__struct_fields__)
        for run, attempt in zip(_shared(batch["run"], str), map(Attempt, *columns), strict=True):
            attempts[run].append(attempt)
    return tuple(Run(info, attempts[info.id]) for info in index.document.runs)


def _shared(column: Any, decode: Callable[[str], object]) -> list[Any]:
    """A dictionary column, with each distinct value decoded once."""
    distinct: dict[int | None, object] = dict(enumerate(map(decode, column.dictionary.to_pylist())))
    return list(map(distinct.get, column.indices.to_pylist()))


def _tuples(column: Any) -> list[tuple[str, ...]]:
    values = tuple(_shared(column.values, str))
    if not values:
        return [()] * len(column)
    distinct: dict[tuple[str, ...], tuple[str, ...]] = {}
    return [
        distinct.setdefault(tags := values[start:stop], tags) for start, stop in pairwise(column.offsets.to_pylist())
    ]
