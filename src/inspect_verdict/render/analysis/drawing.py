"""An analysis in the terminal, as Markdown and as one page that needs no network."""

from collections.abc import Iterator
from importlib.resources import files

from click import style

from inspect_verdict.analysis import Publication, Ranking, RunHistory, SamplePlan
from inspect_verdict.base import count
from inspect_verdict.render import markdown
from inspect_verdict.render.analysis.brief import Brief, Topic
from inspect_verdict.render.analysis.history import history_brief
from inspect_verdict.render.analysis.planning import plan_brief
from inspect_verdict.render.analysis.publishing import publication_brief
from inspect_verdict.render.analysis.ranking import ranking_brief
from inspect_verdict.render.lines import _wrap, table, wrapped
from inspect_verdict.render.plain import one_line
from inspect_verdict.render.terminal import _COLOURS

Analysis = Ranking | RunHistory | SamplePlan | Publication
_BLOCKS = 12
_MARKDOWN_BYTES = 55_000


def _brief(result: Analysis | Brief) -> Brief:
    if isinstance(result, Brief):
        return result
    if isinstance(result, Ranking):
        return ranking_brief(result)
    if isinstance(result, RunHistory):
        return history_brief(result)
    return plan_brief(result) if isinstance(result, SamplePlan) else publication_brief(result)


def analysis_text(result: Analysis) -> str:
    """What the command line prints, with colours."""
    brief = _brief(result)
    lines = [f"{style(one_line(brief.word), fg=_COLOURS[brief.tone], bold=True)}: {one_line(brief.headline)}"]
    for block in brief.blocks[:_BLOCKS]:
        lines += ["", *_lines(block)]
    notes = [
        *brief.notes,
        *[f"{len(brief.blocks) - _BLOCKS:,} more in --html and --json."] * (len(brief.blocks) > _BLOCKS),
    ]
    return "\n".join([*lines, *[""] * bool(notes), *(line for note in notes for line in wrapped(note, dim=True))])


def _lines(block: Topic) -> Iterator[str]:
    yield from [style(one_line(block.title), bold=True)] * bool(block.title)
    yield from [f"  {one_line(block.spark)}"] * bool(block.spark)
    if not block.folded:
        header = block.header
        yield from table(
            [one_line(name, 60) for name in header],
            [[row[name] for name in header] for row in block.rows[: block.most]],
            block.left,
        )
        yield from [f"  {count(len(block.rows) - block.most, 'more row')} in --html and --json."] * (
            len(block.rows) > block.most
        )
    for word, tone, text in block.facts:
        first, *rest = _wrap(text, 11)
        yield f"  {style(word.ljust(7), fg=_COLOURS[tone])}  {first.lstrip()}"
        yield from rest


def analysis_markdown(result: Analysis | Brief) -> str:
    """Markdown that fits in a GitHub comment."""
    brief, words = _brief(result), markdown._words
    head = [markdown.SIGNATURE, f"## {markdown._ICONS[brief.tone]} {words(brief.word)}: {words(brief.headline)}"]
    body = [line for block in brief.blocks for line in _markdown(block)]
    notes = [f"\n{words(note)}" for note in brief.notes[:20]]
    return "\n".join([*head, *markdown._within(_MARKDOWN_BYTES, body, "line"), *notes]) + "\n"


def _markdown(block: Topic) -> Iterator[str]:
    words, header = markdown._words, block.header
    yield from [f"\n### {words(block.title)}"] * bool(block.title)
    yield from [f"\n{markdown._code(block.spark)}"] * bool(block.spark)
    if block.rows and not block.folded:
        yield "\n" + markdown._line(map(words, header))
        yield markdown._line(":--" if place < block.left else "--:" for place in range(len(header)))
        yield from (markdown._line(words(row[name]) for name in header) for row in block.rows)
    yield from [""] * bool(block.facts)
    yield from (
        f"- {markdown._ICONS[tone]} **{word.capitalize()}** · {words(text)}" for word, tone, text in block.facts
    )


def analysis_html(result: Analysis | Brief) -> str:
    """One self-contained page, with no script."""
    from markupsafe import Markup

    from inspect_verdict.render.page import SIGNATURE, _templates

    folder = files("inspect_verdict.render") / "templates"
    sheet = "".join((folder / name).read_text("utf-8") for name in ("page.css", "analysis.css"))
    return (
        _templates()
        .get_template("analysis.html")
        .render(signature=Markup(SIGNATURE), style=Markup(sheet), brief=_brief(result))
    )
