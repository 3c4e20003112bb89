"""A result as GitHub-flavoured Markdown, for a pull-request comment or a job summary."""

import re
from collections.abc import Iterable, Iterator, Sequence

from inspect_verdict.base import count
from inspect_verdict.render.badges import REGRESSED, STANDINGS, Badge
from inspect_verdict.render.cases.listing import CaseList, CaseView
from inspect_verdict.render.escaping import one_line
from inspect_verdict.render.layout import filled_columns
from inspect_verdict.render.outlines.outline import AnalysisSection, Outline, Reason, RunSection

SIGNATURE = "<!-- inspect-verdict -->"

# GitHub takes 65,536 characters in a comment. These budgets, in bytes, leave room for a caller's own lines.
_SUITE, _REASONS, _TABLES, _CASES = 12_000, 15_000, 19_000, 12_000
_ANALYSIS = 55_000
_EXAMPLES, _NOTES = 5, 20
_ICONS = {"good": "✅", "bad": "❌", "unsure": "⚠️", "neutral": "▫️"}
# A backslash does not stop GitHub from linking @name, #12, GH-12 or a URL. A code span does, so it holds every
# word that is not plainly prose.
_PROSE = re.compile(r"(?!.*(?i:gh-\d))\(?(?:[-+]?\d[\d,.]*%?|[^\W_]+(?:[-'/][^\W_]+)*)")
_WORD = re.compile(r"`([^`]+)`(?=[).,;:]*(?: |$))|[^ ]*[^ ).,;:]|[^ ]+")
_CLOSING = re.compile(r"[).,;:]+")


def markdown(outline: Outline, cases: CaseList) -> str:
    """Draw an outline, with its first few blocking cases."""
    badge = outline.badge
    lines = [SIGNATURE, f"## {_ICONS[badge.tone]} {_words(badge.word)}: {_words(outline.headline)}", ""]
    lines += [" · ".join(f"{name}: {_code(fact, 200)}" for name, fact in outline.subjects), ""]
    lines += [*_within(_SUITE, list(_suite(outline)), "task"), ""]
    lines += _within(_REASONS, list(map(_reason, outline.reasons())), "reason")
    several = len(outline.sections) > 1
    tables = _within(_TABLES, [line for part in outline.sections for line in _run_section(part, several)], "row")
    lines += _folded("Every check", tables) if outline.tasks else tables
    lines += _examples(cases)
    lines += _within(_ANALYSIS, [line for part in outline.analysis for line in _analysis_section(part)], "line")
    lines += (f"\n{_words(note)}" for note in outline.notes[:_NOTES])
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip() + "\n"


def _folded(summary: str, lines: Iterable[str]) -> list[str]:
    return ["", f"<details><summary>{summary}</summary>", *lines, "", "</details>"]


def _within(budget: int, blocks: Sequence[str], noun: str) -> Iterator[str]:
    """The first of the `blocks` that fit in `budget` bytes, and then a line that counts the rest."""
    for number, block in enumerate(blocks):
        if (budget := budget - len(block.encode()) - 1) < 0:
            yield f"\n_Left out for size: {count(len(blocks) - number, noun)}. `--html` and `--output` have more._"
            return
        yield block


def _code(text: str, length: int = 300) -> str:
    text = one_line(text, length) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _words(text: str) -> str:
    """Escape text that mixes our wording with names from logs: each word that is not prose becomes a code span."""

    def word(found: re.Match[str]) -> str:
        if _PROSE.fullmatch(found[0]) or _CLOSING.fullmatch(found[0]):
            return found[0]
        bracket = "(" if found[0].startswith("(") and len(found[0]) > 1 else ""
        return bracket + _code(found[1] or found[0].removeprefix(bracket))

    return _WORD.sub(word, one_line(text, 1500))


def _badge(badge: Badge) -> str:
    return f"{_ICONS[badge.tone]} {badge.word}"


def _reason(reason: Reason) -> str:
    where = f" ({_code(reason.where)})" if reason.where else ""
    return f"- {_ICONS[reason.badge.tone]} **{reason.badge.word}** · {_words(f'{reason.lead} {reason.rest}')}{where}"


def _table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _suite(outline: Outline) -> Iterator[str]:
    names = filled_columns([row.cells for row in outline.tasks])
    head = f"{_table_row(['Task', *names, 'Status'])}\n{_table_row([':--'] * (len(names) + 2))}\n"
    for row in outline.tasks:
        yield head + _table_row([_code(row.task, 100), *(_words(row.cells[name]) for name in names), _badge(row.badge)])
        head = ""


def _run_section(section: RunSection, titled: bool) -> Iterator[str]:
    if not section.rows:
        return
    names = filled_columns([row.cells for row in section.rows])
    heading = f"\n### {_code(section.title)} {_words(section.subtitle)}\n" if titled else ""
    head = f"{heading}\n{_table_row(['Check', '', *names])}\n{_table_row([':--', ':--', *['--:'] * len(names)])}\n"
    for row in section.rows:
        name = _code(row.check, 100) + ("" if row.scope == "all" else f" in {_code(row.scope, 100)}")
        standing = _badge(STANDINGS[row.standing]) + " (advisory)" * row.advisory if row.standing else ""
        yield head + _table_row([name, standing, *(_words(row.cells[name]) for name in names)])
        head = ""
    yield from (f"\n{_words(note)}" for note in section.notes)


def _analysis_section(section: AnalysisSection) -> Iterator[str]:
    if section.title:
        yield f"\n### {_words(section.title)}"
    if section.sparkline:
        yield f"\n{_code(section.sparkline)}"
    if section.rows and not section.folded:
        names = filled_columns(section.rows)
        yield "\n" + _table_row(map(_words, names))
        yield _table_row(":--" if place < section.text_columns else "--:" for place in range(len(names)))
        yield from (_table_row(_words(row[name]) for name in names) for row in section.rows)
    yield ""
    yield from map(_reason, section.facts)


def _examples(cases: CaseList) -> list[str]:
    """The first blocking cases or, if none blocks, the first that regressed."""
    places, noun = list(range(cases.blocking)), "blocking case"
    if not places:
        places, noun = [n for n, case in enumerate(cases.cases) if case.status.badge == REGRESSED], "regressed case"
    shown = cases.read([place for place in places if cases.cases[place].status.ran][:_EXAMPLES])
    blocks = _within(_CASES, list(map(_case, shown.values())), "case")
    return _folded(f"{len(shown)} of {count(len(places), noun)}", blocks) if shown else []


def _case(view: CaseView) -> str:
    first = view.sides[0].shown_attempt
    fields = [("Input", first.input), ("Target", first.target)]
    for side in view.sides:
        fields += [(side.label, side.shown_attempt.answer or ""), *side.shown_attempt.trouble]
    items = "".join(f"\n- {name}: {_code(text)}" for name, text in fields if text)
    return f"\n{_badge(view.case.status.badge)} {_code(view.case.id, 100)}{items}"
