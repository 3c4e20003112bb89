"""A result in the terminal: the answer, and then each run's rows, findings and examples."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from click import style
from msgspec.structs import replace

from inspect_verdict.base import count
from inspect_verdict.decide import by_run
from inspect_verdict.render.examples import Examples
from inspect_verdict.render.lines import case_lines, finding_lines, named_table, table, wrapped
from inspect_verdict.render.marks import STANDINGS
from inspect_verdict.render.outline import Outline, Section
from inspect_verdict.render.plain import one_line

_COLOURS = {"good": "green", "bad": "red", "unsure": "yellow", "neutral": None}
_FEW = 2


def terminal(outline: Outline, examples: Mapping[str, Examples]) -> str:
    word = outline.mark.word.upper() if outline.answer else "COMPARED"
    lines = [f"{style(word, fg=_COLOURS[outline.mark.tone], bold=True)}: {outline.headline}"]
    findings = by_run(outline.findings)
    lines += _suite(outline)
    # In a long suite, the table says all that is needed of a task that does not block.
    brief = {
        row.run: row.task for row in outline.tasks if row.mark.tone in ("good", "neutral") and outline.tasks[_FEW:]
    }
    lines += finding_lines(
        [replace(f, message=f"{task}: {f.message}") for run, task in brief.items() if run for f in findings[run]]
    )
    lines += finding_lines(findings[None])
    for run, sections in groupby(outline.sections, lambda section: section.run):
        if run in brief:
            continue
        lines += (line for section in sections for line in _section(section))
        lines += finding_lines(findings[run])
        shown, more = examples.get(run, ((), 0))
        lines += (line for example in shown for line in case_lines(example.case, example.fields, example.remark))
        if shown:
            rest = [f"  {count(more, 'more case')}. To list all that did not pass: verdict show EVIDENCE --failures"]
            lines += ["", *(rest if more else ()), "  To see one in full: verdict show EVIDENCE --case ID"]
    return "\n".join(lines)


def _suite(outline: Outline) -> list[str]:
    names = outline.task_columns
    rows = [[row.task, *(row.cells[name] for name in names), row.mark.word.lower()] for row in outline.tasks]
    left = 1 + len({"Model", "Variant", "Figure"}.intersection(names))
    return ["", *table(["task", *map(str.lower, names), "status"], rows, left)] if rows else []


def _section(section: Section) -> Iterator[str]:
    yield ""
    yield from (style(one_line(line), bold=True) for line in section.heading)
    rows = [
        {
            "check": row.check if row.scope == "all" else f"- {row.scope}",
            **{name.lower(): cell for name, cell in row.cells.items()},
            "status": STANDINGS[row.standing].word.lower() + " (advisory)" * row.advisory if row.standing else "",
        }
        for row in section.rows
    ]
    yield from named_table(rows)
    yield from (line for note in section.notes for line in wrapped(note, dim=True))
