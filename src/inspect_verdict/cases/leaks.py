"""Refusing repeated ids, and cases that leak from one split into another."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from inspect_verdict.base import VerdictError, clip, count
from inspect_verdict.cases.case import Case, CaseEntry, media_hashes

CasesWithEntries = Sequence[tuple[CaseEntry, Case]]
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


def refuse_repeated_ids(splits: Mapping[str, CasesWithEntries]) -> None:
    """Raise if one id occurs twice, in one split or in two."""
    homes: dict[str, str] = {}
    for split, cases in splits.items():
        for entry, _ in cases:
            if entry.id in homes:
                where = f"twice in {split}" if homes[entry.id] == split else f"in {homes[entry.id]} and in {split}"
                raise VerdictError(
                    f"The id {clip(entry.id, 80)!r} occurs {where}. "
                    "Make ids unique, or leave out --id to derive them from the content."
                )
            homes[entry.id] = split


def refuse_leaks(splits: Mapping[str, CasesWithEntries]) -> None:
    """Raise if two splits share a source or an input."""
    if len(splits) < 2:
        return
    if leaks := _find_leaks(splits, _source):
        raise _refusal(leaks, f"share the source {clip(leaks[0].case.source_id or '', 60)!r}")
    # Splitting every text into words is slow, so it is kept for texts that are equal without their spaces.
    suspects = {_prompt_without_spaces(leak.case) for leak in _find_leaks(splits, _prompt_without_spaces)}
    if suspects and (
        leaks := _find_leaks(
            splits, lambda case: words(_prompt_text(case)) if _prompt_without_spaces(case) in suspects else None
        )
    ):
        raise _refusal(leaks, f"have the same input ({clip(leaks[0].case.question, 60)!r})")


class _Leak(NamedTuple):
    case: Case
    first: tuple[str, str]
    second: tuple[str, str]
    """An id and its split."""


def _find_leaks(splits: Mapping[str, CasesWithEntries], key_of: Callable[[Case], Hashable | None]) -> list[_Leak]:
    owners: dict[Hashable, tuple[str, str]] = {}
    leaks = []
    for split, cases in splits.items():
        for entry, case in cases:
            if (key := key_of(case)) is not None and (owner := owners.setdefault(key, (entry.id, split)))[1] != split:
                leaks.append(_Leak(case, owner, (entry.id, split)))
    return leaks


def _refusal(leaks: list[_Leak], fault: str) -> VerdictError:
    named = " and ".join(f"{clip(name, 80)!r} in {split}" for name, split in (leaks[0].first, leaks[0].second))
    more = f", with {count(len(leaks) - 1, 'more leak')} of that kind" if len(leaks) > 1 else ""
    return VerdictError(
        f"Leak: {named} {fault}{more}. Keep such cases in one split, or freeze one split alone with --split."
    )


def _source(case: Case) -> str | None:
    """A case's source id as it is compared. pandas writes 7 as 7.0 in a split where any row has no source."""
    return case.source_id and re.sub(r"^(\d+)\.0$", r"\1", " ".join(case.source_id.casefold().split()))


def _prompt_text(case: Case) -> str:
    """All that the model is shown, without letter case, invisible marks, or the order of passages and choices."""
    if isinstance(case.input, str):
        parts = [case.input, *media_hashes(case.media)] if case.media else [case.input]
    else:
        parts = [part for message in case.input for part in (message.content, *media_hashes(message.media))]
    if case.context or case.choices:
        parts += ["", *sorted(case.context, key=_order), "", *sorted(case.choices, key=_order)]
    text = "\0".join(parts)
    return (text if text.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", text))).casefold()


def _order(text: str) -> str:
    return "".join(text.casefold().split())


def _prompt_without_spaces(case: Case) -> str:
    return "".join(_prompt_text(case).split())


def words(text: str) -> tuple[str, ...]:
    """A text's words and marks, in lower case, so that `2+2` is `2 + 2` but `1 23` is not `12 3`."""
    return tuple(re.findall(r"\w+|\S", unicodedata.normalize("NFC", text).casefold()))
