"""The outline of a history: each series over time, with what changed and when."""

from collections.abc import Iterator

from inspect_verdict.analysis import RunHistory, Series
from inspect_verdict.base import count, listing
from inspect_verdict.render.badges import Badge, Tone
from inspect_verdict.render.outlines.charts import Axis, Chart, Dot, decimal, interval_text
from inspect_verdict.render.outlines.outline import AnalysisSection, Outline, Reason, fact

_BARS, _WIDTH, _LATEST = "▁▂▃▄▅▆▇█", 60, 5


def history_outline(history: RunHistory) -> Outline:
    """What every view says of a history."""
    conclusion, headline = _conclusion(history)
    ordered = sorted(history.series, key=lambda series: (not series.changes, not _reason_to_doubt(series)))
    return Outline(command="history", conclusion=conclusion, headline=headline, analysis=tuple(map(_section, ordered)))


def _conclusion(history: RunHistory) -> tuple[Badge, str]:
    runs = count(len({point.run for series in history.series for point in series.points}), "run")
    if changes := [(change, series) for series in history.series for change in series.changes]:
        change, series = max(changes, key=lambda pair: pair[0].time)
        tone = "bad" if any(_tone(s, c.delta) == "bad" for c, s in changes) else _tone(series, change.delta)
        among = f", the latest of {len(changes)} changes in {runs}" if len(changes) > 1 else ""
        return Badge("Changed", tone), f"{series.task} {_moved(change.delta)} on {_time(change.time)}{among}"
    if not (searched := sum(series.searched for series in history.series)):
        return Badge("Cannot tell", "unsure"), f"no series could be searched for changes, in {runs}"
    if doubts := list(filter(None, map(_reason_to_doubt, history.series))):
        return Badge("Cannot tell yet", "unsure"), listing(doubts, 2)
    headline = f"none was found in {runs}"
    if searched < len(history.series):
        headline += f", but only {searched:,} of {len(history.series):,} series could be searched"
    return Badge("No lasting change", "neutral"), headline


def _reason_to_doubt(series: Series) -> str | None:
    """Why the newest run does not show that the level still holds."""
    last = series.points[-1]
    if 2 * last.unmeasured > last.cases or not last.cases:
        return f"{series.task} is mostly unmeasured in its newest run"
    moves = (f"{series.task} {_moved(one.delta)} in its newest run" for one in series.blips if one.run == last.run)
    return next(moves, None)


def _time(time: str) -> str:
    return time[:16].replace("T", " ") or "an unknown date"


def _moved(delta: float) -> str:
    return f"{'fell' if delta < 0 else 'rose'} by {decimal(abs(delta))}"


def _tone(series: Series, delta: float) -> Tone:
    return "unsure" if series.better is None else "good" if (delta > 0) == (series.better == "higher") else "bad"


def _section(series: Series) -> AnalysisSection:
    first, last = series.points[0], series.points[-1]
    title = f"{series.task} on {series.model or 'all models'}: {series.metric} of {series.check}"
    now = f"latest {decimal(last.value) or 'unmeasured'}" + f" ({interval_text(last.interval)})" * bool(last.interval)
    rows = (
        {
            "time (UTC)": _time(point.time),
            "model": "" if series.model else point.model,
            "log": point.log,
            "value": decimal(point.value),
            "interval": interval_text(point.interval),
            "cases": f"{point.cases:,}",
            "unmeasured": f"{point.unmeasured:,}" if point.unmeasured else "",
        }
        for point in reversed(series.points)
    )
    return AnalysisSection(
        title=title + "; lower is better" * (series.better == "lower"),
        chart=_chart(series),
        sparkline=f"{first.time[:10]} {_sparkline(series)} {last.time[:10]}  {now}",
        facts=tuple(_facts(series)),
        rows=tuple(rows),
        text_columns=2 if series.model else 3,
        folded=f"{count(len(series.points), 'run')}, {now}",
    )


def _facts(series: Series) -> Iterator[Reason]:
    dated: list[tuple[int, str, Tone, str]] = []
    places = {point.run: place for place, point in enumerate(series.points)}
    for word, shifts in (("change", series.changes), ("blip", series.blips)):
        for one in shifts:
            text = _moved(one.delta)
            if word == "blip":
                newest = one.run == series.points[-1].run
                text += " in the newest run, too early to call lasting" if newest else " for this run only"
            for verb, cases in (("broke" if word == "change" else "failed", one.broke), ("recovered", one.fixed)):
                text += f"; {count(len(cases), 'case')} {verb}: {listing(cases)}" * bool(cases)
            dated.append((places[one.run], word, _tone(series, one.delta) if word == "change" else "unsure", text))
    for event in series.events:
        apart = ", so no case is paired across it" * (event.kind == "grader")
        dated += [(places[event.run], "setup", "neutral", event.message + apart)] * (event.kind != "model")
    minor = sorted(one for one in dated if one[1] != "change")[:-_LATEST]
    names = [_time(point.time) + f" ({point.model})" * (not series.model) for point in series.points]
    for place, word, tone, text in sorted(set(dated) - set(minor)):
        yield fact(word, tone, f"{names[place]}: {text}.")
    if minor:
        yield fact("more", "neutral", f"--json has {len(minor):,} earlier blips and changes of setup.")
    if cases := series.broken:
        yield fact(
            "broken", "bad", f"{count(len(cases), 'case')} that used to pass, now failing: {listing(cases, 10)}."
        )
    if cases := series.flaky:
        yield fact("flaky", "unsure", f"{count(len(cases), 'case')} going back and forth: {listing(cases, 10)}.")
    yield from (fact("note", "neutral", note) for note in series.notes)


def _sparkline(series: Series) -> str:
    """The values as bars, each for as many runs as it takes to fit. A gap has no figure."""
    values, step = [point.value for point in series.points], -(-len(series.points) // _WIDTH)
    known = [value for value in values if value is not None] or [0.0]
    groups = (
        [value for value in values[start : start + step] if value is not None] for start in range(0, len(values), step)
    )
    low, width = min(known), max(known) - min(known)
    return "".join(
        _BARS[round(7 * (sum(group) / len(group) - low) / width) if width else 3] if group else "·" for group in groups
    )


def _chart(series: Series) -> Chart | None:
    points = series.points
    ends = [end for point in points if point.value is not None for end in point.interval or (point.value,)]
    if len(points) < 2 or not ends:
        return None
    y_axis, step = Axis.around(ends), 100 / len(points)
    places = {point.run: round((place + 0.5) * step, 2) for place, point in enumerate(points)}
    dots = (
        Dot(
            places[p.run],
            y_axis.from_top(p.value),
            y_axis.span(p.interval),
            "unsure" if p.unmeasured else "neutral",
            f"{_time(p.time)}: {decimal(p.value)}",
        )
        for p in points
        if p.value is not None
    )
    rules: list[tuple[float, Tone]] = [
        (places[e.run] - step / 2, "neutral") for e in series.events if e.kind != "model"
    ]
    rules += [(places[change.run] - step / 2, _tone(series, change.delta)) for change in series.changes]
    return Chart(
        caption="Each run, with its interval. "
        "A solid line marks a change, a dashed line a new setup, and a hollow dot unmeasured cases.",
        dots=tuple(dots),
        x_ticks=tuple({places[p.run]: p.time[:10] for p in (points[0], points[len(points) // 2], points[-1])}.items()),
        y_ticks=tuple((y_axis.from_top(tick), f"{tick:g}") for tick in y_axis.ticks),
        rules=tuple(rules),
        joined=True,
    )
