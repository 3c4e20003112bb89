"""The outline of a ranking: the places, the grid of tasks, and quality against cost."""

from collections.abc import Callable
from math import ceil, floor, log10

from inspect_verdict.analysis import RankedModel, Ranking
from inspect_verdict.base import count
from inspect_verdict.render.badges import ANSWERS, Badge, Tone
from inspect_verdict.render.outlines.charts import Axis, Chart, Dot, decimal, dollars, interval_text
from inspect_verdict.render.outlines.outline import AnalysisSection, Outline, Reason, fact

_USAGE: dict[str, tuple[str, Callable[[float], str]]] = {
    "cost": ("dollars a trial", dollars),
    "tokens": ("tokens a trial", "{:,.0f}".format),
    "seconds": ("seconds, at the 95th percentile", "{:.3g} s".format),
}
_REASONS = 5


def ranking_outline(ranking: Ranking) -> Outline:
    """What every view says of a ranking."""
    models, tasks = ranking.models, sorted({task.task for one in ranking.models for task in one.tasks})
    first = next(task for one in models for task in one.tasks if not task.advisory)
    ranked = {task.task for one in models for task in one.tasks if not task.advisory}
    figure = (
        f"{first.metric} of {first.check} on {first.task}"
        if len(ranked) == 1
        else f"mean of {len(ranked)} tasks, each from 0 (worst) to 1"
    )
    shared = f", over {count(ranking.shared_cases, 'shared case')}" if ranking.shared_cases else ""
    title = f"{count(len(models), 'model')} by {figure}{shared}" + "; lower is better" * (ranking.better == "lower")
    sections = [
        AnalysisSection(
            title=title, chart=_chart(ranking), rows=tuple(_row(ranking, one) for one in models), text_columns=2
        )
    ]
    if len(tasks) > 1:
        sections.append(_grid(ranking, tasks))
    # A model that lacks evidence, or is passed over for one below it, needs a reason.
    chosen = next((place for place, one in enumerate(models) if one.model == ranking.choice), len(models))
    passed = [one for place, one in enumerate(models) if one.reason and (one.missing or place < chosen)]
    passed.sort(key=lambda one: not one.missing)
    facts = list(map(_reason, passed[:_REASONS]))
    if others := len(passed[_REASONS:]):
        facts.append(fact("more", "neutral", f"{count(others, 'other model')}: --json has each one's reason."))
    return Outline(
        command="rank",
        conclusion=Badge(
            f"Choose {ranking.choice}" if ranking.choice else "No choice", "good" if ranking.choice else "unsure"
        ),
        headline=ranking.why,
        analysis=(*sections, *([AnalysisSection(facts=tuple(facts))] if facts else [])),
        notes=("The ranges of places all hold together with 95% confidence.", *ranking.notes),
    )


def _reason(model: RankedModel) -> Reason:
    if model.dropped_after is not None:
        after = count(model.dropped_after, "case")
        return fact("dropped", "neutral", f"{model.model}: {model.beaten_by} had beaten it after {after}.")
    if model.missing:
        return fact("missing", "unsure", f"{model.model}: {model.missing[0]}.")
    return fact("blocked", "bad", f"{model.model}: {model.reason}.")


def _row(ranking: Ranking, model: RankedModel) -> dict[str, str]:
    best, worst = model.ranks
    used = {
        name: "" if (amount := getattr(model, name)) is None else show(amount) for name, (_, show) in _USAGE.items()
    }
    unmeasured = sum(task.unmeasured for task in model.tasks)
    return {
        "place": str(best) if best == worst else f"{best}-{worst}",
        "model": model.model + " (choice)" * (model.model == ranking.choice),
        "value": decimal(model.value),
        "decision": "dropped" if model.dropped_after is not None else model.decision or "",
        "interval": interval_text(model.interval),
        "unmeasured": f"{unmeasured:,}" if unmeasured else "",
        "cost": used["cost"],
        "tokens": used["tokens"],
        "p95 time": used["seconds"],
    }


def _grid(ranking: Ranking, tasks: list[str]) -> AnalysisSection:
    """Each task's figure for each model. Whichever are fewer go across."""
    own = {(one.model, task.task): task for one in ranking.models for task in one.tasks}
    names = {
        t.task: t.task + " (lower is better)" * (t.better == "lower") + " (advisory)" * t.advisory for t in own.values()
    }
    models = [one.model for one in ranking.models]

    def cell(model: str, task: str) -> str:
        if (found := own.get((model, task))) is None:
            return "no run"
        return (decimal(found.value) or "no figure") + f" ({found.unmeasured:,} unmeasured)" * bool(found.unmeasured)

    if len(tasks) <= len(models):
        rows = ({"model": model, **{names[task]: cell(model, task) for task in tasks}} for model in models)
    else:
        rows = ({"task": names[task], **{model: cell(model, task) for model in models}} for task in tasks)
    return AnalysisSection(title="Each task's own figure", rows=tuple(rows))


def _chart(ranking: Ranking) -> Chart | None:
    """Quality against the first kind of usage that the logs report, or else in order."""
    models = [one for one in ranking.models if one.value is not None]
    if len(models) < 2:
        return None
    kinds = (kind for kind in (ranking.prefer, *_USAGE) if kind)
    kind = next((kind for kind in kinds if len({getattr(one, kind) for one in models} - {None}) > 1), None)
    if kind:
        shown = [one for one in models if getattr(one, kind) is not None]
        places, ticks, unit = _usage_axis(kind, [getattr(one, kind) for one in shown])
        caption = f"Value, with its interval, against {unit}."
        if len(shown) < len(models):
            caption += f" Not drawn: {len(models) - len(shown)} that report none."
    else:
        shown, places, ticks = models, [100 * (place + 0.5) / len(models) for place in range(len(models))], []
        caption = (
            "Value, with its interval, in the order of the table. The logs have no usage that tells the models apart."
        )
    y_axis = Axis.around([end for one in shown for end in one.interval or (one.value or 0.0,)])
    dots = (
        Dot(
            place,
            y_axis.from_top(one.value or 0.0),
            y_axis.span(one.interval),
            _tone(one, ranking.choice),
            f"{one.model}: {decimal(one.value)}",
            one.model.rpartition("/")[2] if len(shown) <= 8 or one.model == ranking.choice else "",
        )
        for one, place in zip(shown, places, strict=True)
    )
    return Chart(
        caption=caption,
        dots=tuple(dots),
        x_ticks=tuple(ticks),
        y_ticks=tuple((y_axis.from_top(tick), f"{tick:g}") for tick in y_axis.ticks),
    )


def _usage_axis(kind: str, amounts: list[float]) -> tuple[list[float], list[tuple[float, str]], str]:
    """The amounts' positions, the ticks and the unit, on a log scale if the amounts are far apart."""
    unit, show = _USAGE[kind]
    if 0 < 20 * min(amounts) < max(amounts):
        axis = Axis(floor(log10(min(amounts))), ceil(log10(max(amounts))), 1)
        ticks = [(axis.from_left(tick), show(10**tick)) for tick in axis.ticks]
        return [axis.from_left(log10(amount)) for amount in amounts], ticks, f"{unit} (log scale)"
    axis = Axis.around([0, *amounts])
    return list(map(axis.from_left, amounts)), [(axis.from_left(tick), show(tick)) for tick in axis.ticks], unit


def _tone(model: RankedModel, choice: str | None) -> Tone:
    if model.model == choice:
        return "good"
    return "neutral" if model.decision in (None, "accept") else ANSWERS[model.decision].tone
