"""A result in the terminal: the answer, and then each run's rows, findings and examples."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from click import style
from msgspec.structs import replace

from inspect_verdict.base import count
from inspect_verdict.decide import by_run
from inspect_verdict.render.badges import STANDINGS
from inspect_verdict.render.cases.examples import Examples
from inspect_verdict.render.escaping import one_line
from inspect_verdict.render.layout import (
    COLOURS,
    badged_lines,
    case_lines,
    filled_columns,
    finding_lines,
    named_table,
    note_lines,
)
from inspect_verdict.render.outlines.outline import AnalysisSection, Outline, RunSection

_SHORT_SUITE, _MOST_SECTIONS, _MOST_ROWS = 2, 12, 40
_ALL_FAILURES = "To list them, give the same policy file or flags to: verdict show EVIDENCE --failures"
_ALL_REGRESSIONS = "Every regression is listed by --html FILE and by --json."


def terminal(outline: Outline, examples: Mapping[str, Examples]) -> str:
    """Draw an outline, with the `examples` that are given under each run's id."""
    badge = outline.badge
    word = badge.word.upper() if outline.answer else badge.word if outline.conclusion else "COMPARED"
    lines = [f"{style(one_line(word), fg=COLOURS[badge.tone], bold=True)}: {one_line(outline.headline)}"]
    findings = by_run(outline.findings)
    lines += _suite(outline)
    # In a long suite, the table says all that is needed of a task that does not block.
    tasks = outline.tasks if len(outline.tasks) > _SHORT_SUITE else ()
    brief = {row.run: row.task for row in tasks if row.badge.tone in ("good", "neutral")}
    lines += finding_lines(
        [replace(f, message=f"{task}: {f.message}") for run, task in brief.items() if run for f in findings[run]]
    )
    lines += finding_lines(findings[None])
    for run, sections in groupby(outline.sections, lambda section: section.run):
        if run in brief:
            continue
        lines += (line for section in sections for line in _run_section(section))
        lines += finding_lines(findings[run])
        shown, more, regressed = examples.get(run, Examples((), 0))
        lines += (line for example in shown for line in case_lines(example.case, example.fields, example.remark))
        if shown:
            rest = [f"  {count(more, 'more case')}. {_ALL_REGRESSIONS if regressed else _ALL_FAILURES}"]
            lines += ["", *(rest if more else ()), "  To see one in full: verdict show EVIDENCE --case ID"]
    lines += (line for section in outline.analysis[:_MOST_SECTIONS] for line in _analysis_section(section))
    notes = list(outline.notes)
    if left_out := len(outline.analysis[_MOST_SECTIONS:]):
        notes.append(f"{left_out:,} more in --html and --json.")
    return "\n".join([*lines, "", *note_lines(notes)] if notes else lines)


def _suite(outline: Outline) -> list[str]:
    rows = [
        {"task": row.task, **{name.lower(): cell for name, cell in row.cells.items()}, "status": row.badge.word.lower()}
        for row in outline.tasks
    ]
    left = len({"task", "model", "variant", "figure"}.intersection(filled_columns(rows)))
    return ["", *named_table(rows, left)] if rows else []


def _run_section(section: RunSection) -> Iterator[str]:
    yield ""
    first, *rest = section.heading
    first += f" ({section.badge.word.lower()})" if section.badge else ""
    yield from (style(one_line(line), bold=True) for line in (first, *rest))
    rows = [
        {
            "check": row.check if row.scope == "all" else f"- {row.scope}",
            **{name.lower(): cell for name, cell in row.cells.items()},
            "status": STANDINGS[row.standing].word.lower() + " (advisory)" * row.advisory if row.standing else "",
        }
        for row in section.rows
    ]
    yield from named_table(rows)
    yield from note_lines(section.notes)


def _analysis_section(section: AnalysisSection) -> Iterator[str]:
    yield ""
    if section.title:
        yield style(one_line(section.title), bold=True)
    if section.sparkline:
        yield f"  {one_line(section.sparkline)}"
    if not section.folded:
        yield from named_table(section.rows[:_MOST_ROWS], section.text_columns)
        if left_out := len(section.rows[_MOST_ROWS:]):
            yield f"  {count(left_out, 'more row')} in --html and --json."
    yield from (line for fact in section.facts for line in badged_lines(fact.badge, fact.lead))
