"""A decision as GitHub-flavoured Markdown, for a pull-request comment or a job summary."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from inspect_verdict.base import count
from inspect_verdict.render.casebook import Casebook, Sheet
from inspect_verdict.render.marks import REGRESSED, STANDINGS, Mark
from inspect_verdict.render.outline import Outline, Reason, Section
from inspect_verdict.render.plain import one_line

SIGNATURE = "<!-- inspect-verdict -->"

# GitHub takes 65,536 characters in a comment. These budgets, in bytes, leave room for a caller's own lines.
_SUITE, _REASONS, _TABLES, _CASES = 12_000, 15_000, 19_000, 12_000
_EXAMPLES = 5
_ICONS = {"good": "✅", "bad": "❌", "unsure": "⚠️", "neutral": "▫️"}
# A backslash does not stop GitHub from linking @name, #12, GH-12 or a URL. A code span does, so it holds every
# word that is not plainly prose.
_PROSE = re.compile(r"(?!.*(?i:gh-\d))\(?(?:[-+]?\d[\d,.]*%?|[^\W_]+(?:[-'/][^\W_]+)*)")
_WORD = re.compile(r"`([^`]+)`(?=[).,;:]*(?: |$))|[^ ]*[^ ).,;:]|[^ ]+")
_CLOSING = re.compile(r"[).,;:]+")


def markdown(outline: Outline, cases: Casebook) -> str:
    mark = outline.mark
    lines = [SIGNATURE, f"## {_ICONS[mark.tone]} {mark.word}: {outline.headline}", ""]
    lines += [" · ".join(f"{name}: {_code(fact, 200)}" for name, fact in outline.subjects), ""]
    lines += [*_within(_SUITE, list(_suite(outline)), "task"), ""]
    lines += _within(_REASONS, list(map(_reason, outline.reasons())), "reason")
    several = len(outline.sections) > 1
    tables = _within(_TABLES, [line for part in outline.sections for line in _table(part, several)], "row")
    lines += ["", "<details><summary>Every check</summary>", *tables, "", "</details>"] if outline.tasks else tables
    regressed = (place for place, case in enumerate(cases.cases) if case.group.mark == REGRESSED)
    places, noun = (range(cases.blocking), "blocking case") if cases.blocking else ([*regressed], "regressed case")
    if sheets := cases.sheets(islice((place for place in places if cases.cases[place].group.ran), _EXAMPLES)):
        title = f"{len(sheets)} of {count(len(places), noun)}"
        lines += ["", f"<details><summary>{title}</summary>", *_within(_CASES, [*map(_case, sheets.values())], "case")]
        lines += ["", "</details>"]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip() + "\n"


def _within(budget: int, blocks: Sequence[str], noun: str) -> Iterator[str]:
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
    """Text that mixes our wording with names from logs."""

    def word(found: re.Match[str]) -> str:
        if _PROSE.fullmatch(found[0]) or _CLOSING.fullmatch(found[0]):
            return found[0]
        bracket = "(" if found[0].startswith("(") and len(found[0]) > 1 else ""
        return bracket + _code(found[1] or found[0].removeprefix(bracket))

    return _WORD.sub(word, one_line(text, 1500))


def _state(mark: Mark) -> str:
    return f"{_ICONS[mark.tone]} {mark.word}"


def _reason(reason: Reason) -> str:
    where = f" ({_code(reason.where)})" if reason.where else ""
    return f"- {_ICONS[reason.mark.tone]} **{reason.mark.word}** · {_words(f'{reason.lead} {reason.rest}')}{where}"


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _suite(outline: Outline) -> Iterator[str]:
    names = outline.task_columns
    head = f"{_line(['Task', *names, 'Status'])}\n{_line([':--'] * (len(names) + 2))}\n"
    for row in outline.tasks:
        yield head + _line([_code(row.task, 100), *(_words(row.cells[name]) for name in names), _state(row.mark)])
        head = ""


def _table(section: Section, titled: bool) -> Iterator[str]:
    if not section.rows:
        return
    names = [name for name in section.rows[0].cells if any(row.cells[name] for row in section.rows)]
    heading = f"\n### {_code(section.title)} {_words(section.subtitle)}\n" if titled else ""
    head = f"{heading}\n{_line(['Check', '', *names])}\n{_line([':--', ':--', *['--:'] * len(names)])}\n"
    for row in section.rows:
        name = _code(row.check, 100) + ("" if row.scope == "all" else f" in {_code(row.scope, 100)}")
        standing = _state(STANDINGS[row.standing]) + " (advisory)" * row.advisory if row.standing else ""
        yield head + _line([name, standing, *(_words(row.cells[name]) for name in names)])
        head = ""
    yield from (f"\n{_words(note)}" for note in section.notes)


def _case(sheet: Sheet) -> str:
    first = sheet.sides[0].telling
    fields = [("Input", first.input), ("Target", first.target)]
    for side in sheet.sides:
        fields += [(side.label, side.telling.answer or ""), *side.telling.trouble]
    items = "".join(f"\n- {name}: {_code(text)}" for name, text in fields if text)
    return f"\n{_state(sheet.entry.group.mark)} {_code(sheet.entry.id, 100)}{items}"
