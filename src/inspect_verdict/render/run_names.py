"""Names that tell the runs of a result apart."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from inspect_verdict.evidence import RunInfo
from inspect_verdict.render.outline import Outline, run_time, run_title
from inspect_verdict.render.variants import variants


def short_names(infos: Iterable[RunInfo]) -> dict[str, str]:
    """For a narrow column: only those of a run's task, model, variant and time that are needed to tell it apart."""
    runs = list(infos)
    apart, tasks, models = variants(runs), len({i.task for i in runs}) > 1, len({i.model for i in runs}) > 1
    names = {i.id: ", ".join(filter(None, (i.task * tasks, i.model * models, apart[i.id]))) for i in runs}
    uses = Counter(names.values())
    return {i.id: ", ".join(filter(None, (names[i.id], run_time(i) * (uses[names[i.id]] > 1)))) for i in runs}


def told_apart(outline: Outline, infos: Mapping[str, RunInfo]) -> Outline:
    """The outline, with each run's variant wherever it names that run."""
    apart = {run: f" ({variant})" for run, variant in variants(infos.values()).items() if variant}

    def named(text: str, run: str) -> str:
        title = run_title(infos[run])
        return title + apart.get(run, "") + text.removeprefix(title) if text.startswith(title) else text

    return replace(
        outline,
        runs={run: named(text, run) for run, text in outline.runs.items()},
        tasks=tuple(row._replace(task=row.task + apart.get(row.run or "", "")) for row in outline.tasks),
        sections=tuple(
            replace(one, title=named(one.title, one.run), heading=tuple(named(line, one.run) for line in one.heading))
            for one in outline.sections
        ),
    )
