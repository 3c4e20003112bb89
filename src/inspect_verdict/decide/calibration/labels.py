"""Reading labels as a spreadsheet saves them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from inspect_verdict.base import Location, VerdictError, clip, listing, suggest
from inspect_verdict.cases import Row, fold, read_rows, text_of
from inspect_verdict.decide.calibration.sampling import SheetKey, answered_trials, draw_cases, with_fingerprints
from inspect_verdict.decide.calibration.stored import Label, Labelling, Selection
from inspect_verdict.evidence import Report, Run

_CASE_COLUMNS = ("case", "id", "caseid", "sampleid")
_COLUMNS = ("label", "key", "answer", "epoch", "check", "task", *_CASE_COLUMNS)
_WORDS = {
    **dict.fromkeys(("pass", "passed", "yes", "y", "true", "correct", "c", "1", "1.0", "1,0", "1.00", "1,00"), True),
    **dict.fromkeys(("fail", "failed", "no", "n", "false", "incorrect", "i", "0", "0.0", "0,0", "0.00", "0,00"), False),
    **dict.fromkeys(("", "?", "unsure", "skip", "n/a")),
}


class LabelRow(NamedTuple):
    """One row of a label sheet. `passed` is None if it is not labelled."""

    place: str
    passed: bool | None
    key: str
    case: str
    epoch: str
    answer: str | None
    check: str
    task: str


def read_labels(
    path: Location, report: Report, run: Run, *, assume_random: bool = False, encoding: str | None = None
) -> Labelling:
    """A sheet from `verdict sample`, or any table of case ids and labels."""
    rows = list(label_rows(path, encoding))
    if all(row.passed is None for row in rows):
        raise VerdictError(f"{path} has no labels. Write pass or fail in its label column.")
    if any(SheetKey.parse(row.key) for row in rows):
        return _from_sheet(rows, report, run)
    selection = Selection.DECLARED_RANDOM if assume_random else Selection.UNKNOWN
    labels = _distinct(_by_id([row for row in rows if row.passed is not None], report, run))
    return Labelling(selection, None, len(answered_trials(run)), labels)


def label_rows(path: Location, encoding: str | None) -> Iterator[LabelRow]:
    """Read the rows of a label sheet."""
    labelled = False
    names: dict[str, None] = {}
    for place, row in read_rows(path, encoding, ("label", "key", "answer", *_CASE_COLUMNS)):
        cells = _used_cells(row, place)
        names.update(dict.fromkeys(row))
        labelled = labelled or "label" in cells
        word = normalize("NFKC", cells.get("label", "")).rstrip(".").casefold()
        if word not in _WORDS:
            raise VerdictError(f"{place}: the label {clip(word, 40)!r} is not pass or fail. Leave it empty if unsure.")
        case = next((cells[name] for name in _CASE_COLUMNS if name in cells), "")
        yield LabelRow(
            place,
            _WORDS[word],
            cells.get("key", ""),
            case,
            cells.get("epoch", ""),
            cells.get("answer"),
            cells.get("check", ""),
            cells.get("task", ""),
        )
    if names and not labelled:
        raise VerdictError(f"{path} has no column named label. Its columns are {listing(list(names), 12)}.")


def _used_cells(row: Row, place: str) -> dict[str, str]:
    """The text of the columns that a label is read from. Other columns may hold anything."""
    used = [(fold(name), value) for name, value in row.items() if fold(name) in _COLUMNS]
    if len(dict(used)) < len(used):
        raise VerdictError(f"{place}: two columns differ only in letter case or spacing. Rename one.")
    try:
        return {name: text_of(value).strip() for name, value in used}
    except VerdictError as error:
        raise VerdictError(f"{place}: {error}") from error


def _from_sheet(rows: Sequence[LabelRow], report: Report, run: Run) -> Labelling:
    keyed = []
    for row in rows:
        if key := SheetKey.parse(row.key):
            keyed.append((row, key))
        elif row.passed is not None:
            raise VerdictError(
                f"{row.place}: the key is missing or changed. Restore it, or delete a row added by hand."
            )
    seed, size = keyed[0][1].seed, max(key.size for _, key in keyed)
    trials = {answer: attempt for attempt, _, answer in with_fingerprints(report, run, draw_cases(run, seed, size))}
    labels = []
    for row, key in keyed:
        if key.seed != seed:
            raise VerdictError(f"{row.place}: this row is from another sample. Keep the rows of one.")
        if (attempt := trials.get(key.answer)) is None:
            raise _other_answer(row)
        if row.passed is not None:
            labels.append((row, Label(attempt.case_id, attempt.epoch, key.answer, row.passed)))
    return Labelling(Selection.DRAWN, seed, size, _distinct(labels))


def _by_id(rows: Sequence[LabelRow], report: Report, run: Run) -> Iterator[tuple[LabelRow, Label]]:
    found = with_fingerprints(report, run, dict.fromkeys(row.case for row in rows))
    trials = {(attempt.case_id, str(attempt.epoch)): (detail, answer) for attempt, detail, answer in found}
    known = {attempt.case_id for attempt in run.attempts}
    for row in rows:
        if not row.case:
            raise VerdictError(f"{row.place}: no case is named. Give its id in a column named case or id.")
        if row.case not in known:
            raise VerdictError(f"{row.place}: the run has no case {clip(row.case, 60)!r}. {suggest(row.case, known)}")
        if not row.epoch and run.info.epochs > 1:
            raise VerdictError(f"{row.place}: the run has several epochs. Say which was labelled in an epoch column.")
        epoch = row.epoch.removesuffix(".0") or "1"
        if (row.case, epoch) not in trials:
            raise VerdictError(f"{row.place}: {row.case!r} has no answer in epoch {epoch}. Delete its label.")
        detail, answer = trials[row.case, epoch]
        if row.answer is not None and comparable_text(row.answer) != comparable_text(detail.answer or ""):
            raise _other_answer(row)
        yield row, Label(row.case, int(epoch), answer, bool(row.passed))


def comparable_text(answer: str) -> list[str]:
    """A text without what spreadsheets change: line ends, and the apostrophe that marks text."""
    return answer.lstrip("'").split()


def _other_answer(row: LabelRow) -> VerdictError:
    return VerdictError(
        f"{row.place}: the answer that was labelled for {clip(row.case, 60)!r} is not this run's. "
        "Name the run that the labels were made from, or draw a new sample with `verdict sample`."
    )


def _distinct(labels: Iterable[tuple[LabelRow, Label]]) -> tuple[Label, ...]:
    kept: dict[tuple[str, int], Label] = {}
    for row, label in labels:
        if kept.setdefault((label.case, label.epoch), label) != label:
            raise VerdictError(f"{row.place}: {label.case!r} is labelled both pass and fail. Keep one.")
    return tuple(label for _, label in sorted(kept.items()))
