"""Rows that share a conversation, joined into one case whose turns are each judged."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, canonical_json
from inspect_verdict.cases.case import Assertion, Case, Message


def join_conversations(cases: Sequence[Case], places: Sequence[str], names: Sequence[str]) -> list[tuple[str, Case]]:
    """Join each conversation's rows into one case, and give every case after the place of its first row.

    `names` has each row's conversation. A row whose name is blank is a case by itself.
    """
    groups: dict[str | int, list[tuple[str, Case]]] = {}
    for number, (name, place, case) in enumerate(zip(names, places, cases, strict=True)):
        groups.setdefault(name or number, []).append((place, case))
    for name, following, place in zip(names, names[1:], places[1:], strict=False):
        if name and not following and len(groups[name]) == 1:
            raise VerdictError(
                f"{place}: the row names no conversation, and {name!r} above it has only one turn. "
                "Write that name in each of its rows; or clear it, if its row is a case by itself."
            )
    return [
        (rows[0][0], _conversation(name, rows) if isinstance(name, str) else rows[0][1])
        for name, rows in groups.items()
    ]


def all_assertions(case: Case) -> Iterator[Assertion]:
    """All that a case asserts: its target and its expected tool calls too."""
    if case.target:
        yield Assertion("target", case.target)
    if case.expected_tool_calls is not None:
        yield Assertion("tool_calls", (canonical_json(case.expected_tool_calls).decode(),))
    yield from case.assertions


def _conversation(name: str, rows: Sequence[tuple[str, Case]]) -> Case:
    turns = [case for _, case in rows]
    if len(turns) == 1:
        return replace(turns[0], id=turns[0].id or name)
    sources = {turn.source_id for turn in turns} - {None}
    for place, turn in rows:
        if not isinstance(turn.input, str) or turn.media or turn.choices or turn.tools:
            raise VerdictError(
                f"{place}: a turn of the conversation {name!r} must be text, without media, choices or tools."
            )
        if turn.context not in ((), turns[0].context) or len(sources) > 1:
            raise VerdictError(
                f"{place}: the conversation {name!r} can have one context and one source. Give them in its first row."
            )
    return Case(
        id=name,
        input=tuple(Message("user", turn.question) for turn in turns),
        context=turns[0].context,
        assertions=tuple(
            replace(one, turn=number) for number, turn in enumerate(turns, 1) for one in all_assertions(turn)
        ),
        tags=tuple(sorted({tag for turn in turns for tag in turn.tags})),
        source_id=next(iter(sources), None),
        metadata=turns[0].metadata,
    )
