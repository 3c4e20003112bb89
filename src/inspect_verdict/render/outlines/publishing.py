"""The outline of a publication: its figures, and where they went."""

from inspect_verdict.analysis import Publication
from inspect_verdict.base import count
from inspect_verdict.render.badges import ANSWERS, Badge
from inspect_verdict.render.outlines.charts import decimal, interval_text
from inspect_verdict.render.outlines.outline import AnalysisSection, Outline, fact


def publication_outline(publication: Publication) -> Outline:
    """What every view says of a publication."""
    rows = (
        {
            "task": one.task,
            "check": one.check,
            "metric": one.metric + " (lower is better)" * (one.better == "lower"),
            "dataset": "@".join(filter(None, (one.dataset.id, (one.dataset.revision or "")[:12])))
            if one.dataset
            else "unknown",
            "value": decimal(one.value),
            "interval": interval_text(one.interval),
            "cases": f"{one.cases:,}",
            "unmeasured": f"{one.unmeasured:,}" if one.unmeasured else "",
        }
        for one in publication.figures
    )
    facts = [fact("file", "neutral", name) for name in publication.files]
    if publication.decision:
        facts.append(fact("gate", ANSWERS[publication.decision].tone, f"The card says {publication.decision}."))
    if publication.pull_request:
        facts.append(fact("review", "good", publication.pull_request))
    return Outline(
        command="publish",
        conclusion=Badge("Proposed" if publication.pull_request else "Prepared", "neutral"),
        headline=f"{count(len(publication.figures), 'figure')} of {publication.model}",
        analysis=(AnalysisSection(rows=tuple(rows), text_columns=4), AnalysisSection(facts=tuple(facts))),
        notes=publication.notes,
    )
