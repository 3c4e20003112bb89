"""A publication as a brief: its figures, and where they went."""

from inspect_verdict.analysis import Publication
from inspect_verdict.base import count
from inspect_verdict.render.analysis.brief import Brief, Topic, bounds, number
from inspect_verdict.render.marks import ANSWERS, Tone


def publication_brief(publication: Publication) -> Brief:
    rows = (
        {
            "task": one.task,
            "check": one.check,
            "metric": one.metric + " (lower is better)" * (one.better == "lower"),
            "dataset": "@".join(filter(None, (one.dataset.id, (one.dataset.revision or "")[:12])))
            if one.dataset
            else "unknown",
            "value": number(one.value),
            "interval": bounds(one.interval),
            "cases": f"{one.cases:,}",
            "unmeasured": f"{one.unmeasured:,}" if one.unmeasured else "",
        }
        for one in publication.figures
    )
    facts: list[tuple[str, Tone, str]] = [("file", "neutral", name) for name in publication.files]
    if publication.decision:
        facts.append(("gate", ANSWERS[publication.decision].tone, f"The card says {publication.decision}."))
    if publication.pull_request:
        facts.append(("review", "good", publication.pull_request))
    return Brief(
        command="publish",
        word="Proposed" if publication.pull_request else "Prepared",
        tone="neutral",
        headline=f"{count(len(publication.figures), 'figure')} of {publication.model}",
        blocks=(Topic(rows=tuple(rows), left=4), Topic(facts=tuple(facts))),
        notes=publication.notes,
    )
