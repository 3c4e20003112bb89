"""The outline of a plan: the designs, and where the noise comes from."""

from inspect_verdict.analysis import SamplePlan
from inspect_verdict.base import count, percent
from inspect_verdict.render.badges import Badge
from inspect_verdict.render.outlines.charts import dollars
from inspect_verdict.render.outlines.outline import AnalysisSection, Outline


def plan_outline(plan: SamplePlan) -> Outline:
    """What every view says of a plan."""
    several, rough = len(plan.tasks) > 1, any(task.too_small for task in plan.tasks)
    aim = f"to find a fall of {plan.detect:g}{' in each task' * several} with a chance of {percent(plan.power)}"
    designs = (
        {
            "task": task.task * several,
            "epochs": str(design.epochs),
            "cases": f"{design.cases:,}",
            "calls": f"{design.calls:,}",
            "cost": dollars(design.cost),
        }
        for task in plan.tasks
        for design in task.designs
    )
    pilots = []
    for task in plan.tasks:
        noise = (task.between_cases or 0) + (task.between_epochs or 0)
        shares = [percent((part or 0) / noise) if noise else "" for part in (task.between_cases, task.between_epochs)]
        pilots.append(
            {
                "task": task.task,
                "check": task.check,
                "cases": f"{task.cases:,}",
                "sources": f"{task.sources:,}" * (task.sources != task.cases),
                "epochs": str(task.epochs),
                "noise between cases": shares[0],
                "between epochs": shares[1],
            }
        )
    cases, epochs = sum(task.designs[0].cases for task in plan.tasks), {task.designs[0].epochs for task in plan.tasks}
    return Outline(
        command="plan",
        conclusion=Badge(("Roughly " if rough else "") + count(cases, "case"), "unsure" if rough else "neutral"),
        headline=f"enough {aim}" + f", at {count(min(epochs), 'epoch')}" * (len(epochs) == 1),
        analysis=(
            AnalysisSection(
                title="The size of each run, the baseline too", rows=tuple(designs), text_columns=int(several)
            ),
            AnalysisSection(title="The pilot", rows=tuple(pilots), text_columns=2),
        ),
        notes=("A fall is found when `verdict gate --baseline OLD --margin 0` rejects it.", *plan.notes),
    )
