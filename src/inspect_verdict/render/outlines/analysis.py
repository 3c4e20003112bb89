"""The outline of any analysis. It is apart from `views`, so that a gate does not load the analyses."""

from inspect_verdict.analysis import Publication, Ranking, RunHistory, SamplePlan
from inspect_verdict.render.outlines.history import history_outline
from inspect_verdict.render.outlines.outline import Outline
from inspect_verdict.render.outlines.planning import plan_outline
from inspect_verdict.render.outlines.publishing import publication_outline
from inspect_verdict.render.outlines.ranking import ranking_outline

Analysis = Ranking | RunHistory | SamplePlan | Publication


def analysis_outline(result: Analysis) -> Outline:
    """What every view says of a ranking, a history, a plan or a publication."""
    if isinstance(result, Ranking):
        return ranking_outline(result)
    if isinstance(result, RunHistory):
        return history_outline(result)
    return plan_outline(result) if isinstance(result, SamplePlan) else publication_outline(result)
