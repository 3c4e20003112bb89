"""Spreadsheets of answers for someone to label. They show nothing of what any judge said."""

import csv
import io
from collections.abc import Mapping, Sequence

from inspect_verdict.base import VerdictError
from inspect_verdict.decide import (
    SheetKey,
    StoredEvaluation,
    draw_cases,
    metadata_texts,
    only_run,
    review_key,
    with_fingerprints,
)
from inspect_verdict.evidence import Attempt, Report
from inspect_verdict.render.escaping import visible

_LONGEST_CELL = 32_000
"""Excel breaks a row at a cell of more than 32,767 characters."""
_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def label_sheet(report: Report, size: int, seed: int, show: Sequence[str] = ()) -> tuple[bytes, int]:
    """A CSV of `size` random cases, and how many it holds. Each epoch has a row, and each key in `show` a column."""
    run = only_run(report)
    cases = draw_cases(run, seed, size)
    trials = list(with_fingerprints(report, run, cases))
    shown = metadata_texts(report, [attempt for attempt, _, _ in trials], show)
    rows = [
        {
            "case": attempt.case_id,
            "epoch": str(attempt.epoch) if run.info.epochs > 1 else "",
            "input": detail.input,
            "context": "\n\n".join(detail.context),
            "target": "\n".join(detail.target),
            **{f"metadata.{key}": text for key, text in shown.get(attempt, {}).items()},
            "answer": detail.answer or "",
            "label": "",
            "note": "",
            "key": str(SheetKey(seed, len(cases), answer)),
        }
        for attempt, detail, answer in trials
    ]
    if not rows:
        raise VerdictError("The run has no answer to label.")
    return csv_sheet(rows), len(cases)


def review_sheet(report: Report, escalations: Sequence[tuple[StoredEvaluation, bool | None]]) -> bytes:
    """A sheet of escalated verdicts, each with the label that already settles it, if any."""
    keys: dict[Attempt, str] = {}
    for run in report.runs:
        cases = dict.fromkeys(found.attempt.case_id for found, _ in escalations if found.run.id == run.info.id)
        keys |= {attempt: review_key(answer) for attempt, _, answer in with_fingerprints(report, run, cases)}
    rows = [
        {
            "task": found.run.task,
            "case": found.attempt.case_id,
            "epoch": str(found.attempt.epoch) if found.run.epochs > 1 else "",
            "check": found.check,
            "input": found.detail.input,
            "context": "\n\n".join(found.detail.context),
            "target": "\n".join(found.detail.target),
            "answer": found.detail.answer or "",
            "label": {None: "", True: "pass", False: "fail"}[label],
            "note": "",
            "key": keys[found.attempt],
        }
        for found, label in escalations
        if found.attempt in keys
    ]
    if not rows:
        raise VerdictError("No answer waits for review, so there is no sheet to write.")
    return csv_sheet(rows)


def csv_sheet(rows: Sequence[Mapping[str, str]]) -> bytes:
    """Rows as a CSV that a spreadsheet opens as text."""
    columns = [name for name in rows[0] if name not in ("epoch", "context", "target") or any(r[name] for r in rows)]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows([list(map(_cell, columns)), *([_cell(row[name]) for name in columns] for row in rows)])
    # Without the byte-order mark, Excel reads the file in the system's code page.
    return text.getvalue().encode("utf-8-sig")


def _cell(text: str) -> str:
    text = visible(text)
    if len(text.encode("utf-16-le")) > 2 * _LONGEST_CELL:
        text = text[: _LONGEST_CELL // 2] + "\n[cut: `verdict show EVIDENCE --case ID` has the rest]"
    return "'" + text if text.startswith("\t") or text.lstrip().startswith(_FORMULA) else text
