"""Which choice a target names. A case always says so by letter, as Inspect's scorers expect."""

from collections.abc import Callable, Sequence
from logging import getLogger
from string import ascii_uppercase as LETTERS
from typing import Any

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, clip
from inspect_verdict.cases.case import Case
from inspect_verdict.cases.values import BOOLEAN_SPELLINGS, parse_cell, text_of


def _by_letter(target: str, choices: Sequence[str]) -> int:
    letter = target.strip("().").upper()
    return LETTERS.find(letter) if len(letter) == 1 else -1


def _by_index(target: str, choices: Sequence[str]) -> int:
    digits = target.removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 4 else -1


def _by_text(target: str, choices: Sequence[str]) -> int:
    texts = [BOOLEAN_SPELLINGS.get(choice, choice).strip() for choice in choices]
    target = BOOLEAN_SPELLINGS.get(target, target)
    if target in texts:
        return texts.index(target)
    folded = [text.casefold() for text in texts]
    return folded.index(target.casefold()) if folded.count(target.casefold()) == 1 else -1


TARGET_FORMATS: dict[str, Callable[[str, Sequence[str]], int]] = {
    "letter": _by_letter,
    "index": _by_index,
    "number": lambda target, choices: _by_index(target, choices) - 1,
    "text": _by_text,
}
_HOW = "Say how to read targets with --target-as: letter, index (from 0), number (from 1) or text."


def choices_of(cells: Sequence[Any]) -> tuple[tuple[str, ...], dict[str, str]]:
    """The choices in one cell, or one in each of several; and the letter for each label that the row gives them."""
    value = parse_cell(cells[0]) if len(cells) == 1 else cells
    labels: Sequence[Any] = ()
    if isinstance(value, dict):
        if isinstance(value.get("text"), list):
            labels, value = value.get("label") or (), value["text"]
        else:
            _check_labelled(value)
            labels = sorted((label for label in value if value[label] is not None), key=lambda key: (len(key), key))
            value = [value[label] for label in labels]
    elif isinstance(value, list) and value and all(isinstance(item, dict) and "text" in item for item in value):
        labels, value = [item["label"] for item in value if "label" in item], [item["text"] for item in value]
    if not isinstance(value, list | tuple | None):
        raise VerdictError(f"the choices {clip(repr(value), 60)} are not a list.")
    choices = [text_of(item) for item in value or ()]
    while choices and not choices[-1]:
        choices.pop()
    if len(choices) > len(LETTERS):
        raise VerdictError(f"there are {len(choices)} choices, and only {len(LETTERS)} letters to name them.")
    return tuple(choices), dict(zip(map(text_of, labels), LETTERS, strict=False))


def _check_labelled(choices: dict[str, Any]) -> None:
    """Refuse an object of choices unless it goes from labels to texts. Datasets writes other shapes too."""
    if nested := [key for key, item in choices.items() if isinstance(item, list | dict)]:
        raise VerdictError(f"the choices are a nested column. Name the part to use, such as COLUMN.{nested[0]}.")
    if all(item in (0, 1, None) for item in choices.values()) and any(len(key) > 1 for key in choices):
        raise VerdictError(f"the choices {clip(repr(choices), 60)} hold scores. Give a list, and a target column.")


def with_letter_targets(cases: list[Case], places: Sequence[str], reading: str | None) -> list[Case]:
    """The cases with each target as its choice's letter.

    One reading holds for a whole split, since a single row cannot tell the index 2 from the answer "2".
    """
    # Counting from 1 is never assumed: a stray index past the end would shift every other row's answer.
    tried = {
        name: _letters(cases, TARGET_FORMATS[name]) for name in ([reading] if reading else ["letter", "index", "text"])
    }
    whole = {name: letters for name, letters in tried.items() if len(letters) == len(cases)}
    if not whole:
        row = max(map(len, tried.values()))
        raise VerdictError(f"{places[row]}: the target {_quoted(cases[row])} names none of the choices. {_HOW}")
    (name, letters), *others = whole.items()
    for other, rival in others:
        if rival != letters:
            row = next(row for row, pair in enumerate(zip(letters, rival, strict=True)) if pair[0] != pair[1])
            raise VerdictError(
                f"{places[row]}: the target {_quoted(cases[row])} could be a choice's {name} or its {other}. {_HOW}"
            )
    if name == "index" and not reading and not others and not any("A" in target for target in letters):
        getLogger(__name__).warning(f"{places[0]}: no target is 0, yet they were read as counting from 0. {_HOW}")
    return [replace(case, target=target) for case, target in zip(cases, letters, strict=True)]


def targets_are_letters(cases: list[Case]) -> bool:
    """Whether every case with choices already names them by letter."""
    return _letters(cases, _by_letter) == [case.target for case in cases]


def _letters(cases: list[Case], read: Callable[[str, Sequence[str]], int]) -> list[tuple[str, ...]]:
    """Each case's targets as letters, as far as the first case that does not read this way."""
    letters = []
    for case in cases:
        positions = [read(target.strip(), case.choices) for target in case.target] if case.choices else []
        if not all(0 <= position < len(case.choices) and case.choices[position] for position in positions):
            break
        letters.append(tuple(LETTERS[position] for position in positions) or case.target)
    return letters


def _quoted(case: Case) -> str:
    return repr(clip(", ".join(case.target), 60))


def format_choices(choices: Sequence[str]) -> str:
    """The choices, one a line, as "A) ..."."""
    return "\n".join(f"{chr(ord('A') + index)}) {choice}" for index, choice in enumerate(choices))
