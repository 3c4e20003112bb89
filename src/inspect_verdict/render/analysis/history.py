"""A history as a brief: each series over time, with what changed and when."""

from collections.abc import Iterator

from inspect_verdict.analysis import RunHistory, Series
from inspect_verdict.base import count, listing
from inspect_verdict.render.analysis.brief import Axis, Brief, Chart, Dot, Topic, bounds, number
from inspect_verdict.render.marks import Tone

_BARS, _WIDTH, _LATEST = "▁▂▃▄▅▆▇█", 60, 5


def history_brief(history: RunHistory) -> Brief:
    changes = [(change, series) for series in history.series for change in series.changes]
    runs = count(len({point.run for series in history.series for point in series.points}), "run")
    word, tone, headline = "No lasting change", "neutral", f"none was found in {runs}"
    searched = sum(series.searched for series in history.series)
    if changes:
        change, series = max(changes, key=lambda pair: pair[0].time)
        word, tone = (
            "Changed",
            "bad" if any(_tone(s, c.delta) == "bad" for c, s in changes) else _tone(series, change.delta),
        )
        headline = f"{series.task} {_moved(change.delta)} on {_time(change.time)}"
        headline += f", the latest of {len(changes)} changes in {runs}" * (len(changes) > 1)
    elif not searched:
        word, tone, headline = "Cannot tell", "unsure", f"no series could be searched for changes, in {runs}"
    elif doubts := list(filter(None, map(_doubt, history.series))):
        word, tone, headline = "Cannot tell yet", "unsure", listing(doubts, 2)
    elif searched < len(history.series):
        headline += f", but only {searched:,} of {len(history.series):,} series could be searched"
    blocks = tuple(map(_block, sorted(history.series, key=lambda series: (not series.changes, not _doubt(series)))))
    return Brief(command="history", word=word, tone=tone, headline=headline, blocks=blocks)  # type: ignore[arg-type]


def _doubt(series: Series) -> str | None:
    """Why the newest run does not show that the level still holds."""
    last = series.points[-1]
    if 2 * last.unmeasured > last.cases or not last.cases:
        return f"{series.task} is mostly unmeasured in its newest run"
    moves = (f"{series.task} {_moved(one.delta)} in its newest run" for one in series.blips if one.run == last.run)
    return next(moves, None)


def _time(time: str) -> str:
    return time[:16].replace("T", " ") or "an unknown date"


def _moved(delta: float) -> str:
    return f"{'fell' if delta < 0 else 'rose'} by {number(abs(delta))}"


def _tone(series: Series, delta: float) -> Tone:
    return "unsure" if series.better is None else "good" if (delta > 0) == (series.better == "higher") else "bad"


def _block(series: Series) -> Topic:
    first, last = series.points[0], series.points[-1]
    title = f"{series.task} on {series.model or 'all models'}: {series.metric} of {series.check}"
    now = f"latest {number(last.value) or 'unmeasured'}" + f" ({bounds(last.interval)})" * bool(last.interval)
    rows = (
        {
            "time (UTC)": _time(point.time),
            "model": "" if series.model else point.model,
            "log": point.log,
            "value": number(point.value),
            "interval": bounds(point.interval),
            "cases": f"{point.cases:,}",
            "unmeasured": f"{point.unmeasured:,}" if point.unmeasured else "",
        }
        for point in reversed(series.points)
    )
    return Topic(
        title=title + "; lower is better" * (series.better == "lower"),
        chart=_chart(series),
        spark=f"{first.time[:10]} {_spark(series)} {last.time[:10]}  {now}",
        facts=tuple(_facts(series)),
        rows=tuple(rows),
        left=2 if series.model else 3,
        folded=f"{count(len(series.points), 'run')}, {now}",
    )


def _facts(series: Series) -> Iterator[tuple[str, Tone, str]]:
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
    yield from ((word, tone, f"{names[place]}: {text}.") for place, word, tone, text in sorted(set(dated) - set(minor)))
    if minor:
        yield "more", "neutral", f"--json has {len(minor):,} earlier blips and changes of setup."
    if series.broken:
        yield (
            "broken",
            "bad",
            f"{count(len(series.broken), 'case')} that used to pass, now failing: {listing(series.broken, 10)}.",
        )
    if series.flaky:
        yield (
            "flaky",
            "unsure",
            f"{count(len(series.flaky), 'case')} going back and forth: {listing(series.flaky, 10)}.",
        )
    yield from (("note", "neutral", note) for note in series.notes)


def _spark(series: Series) -> str:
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
    if len(points) < 2 or not (
        ends := [end for p in points if p.value is not None for end in p.interval or (p.value,)]
    ):
        return None
    down, step = Axis.around(ends), 100 / len(points)
    places = {point.run: round((place + 0.5) * step, 2) for place, point in enumerate(points)}
    dots = (
        Dot(
            places[p.run],
            down.down(p.value),
            down.span(p.interval),
            "unsure" if p.unmeasured else "neutral",
            f"{_time(p.time)}: {number(p.value)}",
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
        y_ticks=tuple((down.down(tick), f"{tick:g}") for tick in down.ticks),
        rules=tuple(rules),
        joined=True,
    )
