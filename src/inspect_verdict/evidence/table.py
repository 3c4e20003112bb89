"""`trials.parquet`: one row for each attempt."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from inspect_verdict.base.files import open_binary
from inspect_verdict.base.text import clip
from inspect_verdict.evidence.index import TRIALS, Index
from inspect_verdict.evidence.records import Attempt, Detail, Result, Run

Details = Callable[[Iterable[Attempt]], Iterator[tuple[Attempt, Detail]]]

TEXT_LIMIT = 4000
"""Longer texts are cut in the table, and whole in the kept log."""

_BATCH = 10_000
SCHEMA = pa.schema(
    {
        "run": pa.string(),
        "case_id": pa.string(),
        "epoch": pa.int32(),
        "attempt": pa.int32(),
        "final": pa.bool_(),
        "digest": pa.string(),
        "source_id": pa.string(),
        "tags": pa.list_(pa.string()),
        "labels": pa.string(),
        "result": pa.string(),
        "input": pa.string(),
        "target": pa.list_(pa.string()),
        "answer": pa.string(),
        "error": pa.string(),
        "limit": pa.string(),
        "invalidation": pa.string(),
        "scores": pa.list_(pa.struct(dict.fromkeys(("scorer", "value", "reason", "history"), pa.string()))),
        "model_usage": pa.string(),
        "role_usage": pa.string(),
        "started_at": pa.string(),
        "total_time": pa.float64(),
        "working_time": pa.float64(),
        "uuid": pa.string(),
        "log": pa.string(),
        "member": pa.string(),
        "position": pa.int64(),
        "retry": pa.int32(),
    }
)


def write_table(path: Path, runs: Sequence[Run], details: Details) -> None:
    with pq.ParquetWriter(path, SCHEMA, compression="zstd") as writer:
        for batch in batches(runs, details):
            writer.write_batch(batch)


def batches(runs: Sequence[Run], details: Details) -> Iterator[Any]:
    rows = (row for run in runs for row in _rows(run, details))
    while batch := list(islice(rows, _BATCH)):
        yield pa.RecordBatch.from_pylist(batch, SCHEMA)


def wide_table(runs: Sequence[Run], details: Details) -> Any:
    """The table with a column for each check: numbers if it has only numbers, otherwise text."""
    table = pa.Table.from_batches(batches(runs, details), SCHEMA)
    results = _decoded(table["result"], lambda text: {s.check: s.status or s.value for s in _result(text).scores})
    for name in dict.fromkeys(check.name for run in runs for check in run.info.checks):
        values = [scores.get(name) for scores in results]
        if any(isinstance(value, str) for value in values):
            values = [None if value is None else str(value) for value in values]
        table = table.append_column(f"score.{name}", pa.array(values, None if any(values) else pa.float64()))
    return table


def read_runs(index: Index) -> tuple[Run, ...]:
    """The runs of a stored report, once every digest in it has been checked."""
    with ThreadPoolExecutor(1) as pool:
        checked = pool.submit(index.check_digests)
        try:
            return _runs(index)
        finally:
            # A table that was changed may fail in any way; the digest says why.
            checked.result()


def _runs(index: Index) -> tuple[Run, ...]:
    columns = ["run", "attempt", *Attempt.__struct_fields__]
    with open_binary(index.path(TRIALS)) as file:
        table = pq.ParquetFile(file).read(columns)
    attempts: dict[str, list[tuple[int, Attempt]]] = {info.id: [] for info in index.document.runs}
    shared: dict[str, Callable[[Any], Any]] = {"result": _result, "log": str, "source_id": str, "labels": str}
    fields = [
        _decoded(table[name], shared[name])
        if name in shared
        else map(tuple, table[name].to_pylist())
        if name == "tags"
        else table[name].to_pylist()
        for name in Attempt.__struct_fields__
    ]
    rows = zip(table["attempt"].to_pylist(), map(Attempt, *fields), strict=True)
    for run, row in zip(_decoded(table["run"], str), rows, strict=True):
        attempts[run].append(row)
    return tuple(
        Run(info, [attempt for _, attempt in sorted(attempts[info.id], key=lambda r: (r[1].case_id, r[1].epoch, r[0]))])
        for info in index.document.runs
    )


def _result(text: str) -> Result:
    return msgspec.json.decode(text, type=Result)


def _decoded(column: Any, decode: Callable[[Any], Any]) -> list[Any]:
    """A column of few distinct values, with each decoded once and shared."""
    values = column.to_pylist()
    distinct = {value: None if value is None else decode(value) for value in set(values)}
    return [distinct[value] for value in values]


def _rows(run: Run, details: Details) -> Iterator[dict[str, object]]:
    trials = groupby(run.attempts, attrgetter("case_id", "epoch"))
    numbers = {id(attempt): number for _, trial in trials for number, attempt in enumerate(trial, 1)}
    for attempt, detail in details(run.attempts):
        scores = [
            {"scorer": s.scorer, "value": _cut(s.value), "reason": _cut(s.reason), "history": _json(s.history)}
            for s in detail.scores
        ]
        yield {
            **msgspec.structs.asdict(attempt),
            **msgspec.structs.asdict(detail),
            "run": run.info.id,
            "attempt": numbers[id(attempt)],
            "result": msgspec.json.encode(attempt.result).decode(),
            "input": _cut(detail.input),
            "target": [_cut(text) for text in detail.target],
            "answer": _cut(detail.answer),
            "error": _cut(detail.error),
            "invalidation": _json(detail.invalidation),
            "scores": scores,
            "model_usage": _json(detail.model_usage),
            "role_usage": _json(detail.role_usage),
        }


def _cut(text: str | None) -> str | None:
    return text and clip(text, TEXT_LIMIT)


def _json(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None
