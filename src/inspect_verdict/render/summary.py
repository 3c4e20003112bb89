"""A summary of each run, in the terminal."""

from click import style

from inspect_verdict.base import count, listing
from inspect_verdict.decide import EXPLANATIONS, Decision, by_run
from inspect_verdict.render.escaping import one_line
from inspect_verdict.render.layout import table
from inspect_verdict.render.run_names import run_heading


def summary_text(decision: Decision) -> str:
    """Each run's counts and graders, from a decision under a policy that sets no threshold."""
    lines, measurements = [], by_run(decision.measurements)
    for card in decision.scorecards:
        info = card.run.info
        split = f", split {info.manifest.split} of manifest {info.manifest.digest[:12]}" if info.manifest else ""
        lines += [
            style(one_line(run_heading(info)), bold=True),
            "  " + one_line(f"status {info.status}, {count(len(card.run.attempts), 'attempt')}{split}"),
        ]
        lines += [f"  log {one_line(decision.report.logs[name].location)}" for name in info.logs]
        checks = {check.name: check for check in info.checks}
        measured = measurements[info.id]
        rows = [
            [
                m.check,
                checks[m.check].grader if m.check in checks else "-",
                listing(sorted({model.name for model in checks[m.check].models} if m.check in checks else ())) or "-",
                *(f"{number:,}" for number in (m.passed, m.failed, m.unmeasured)),
            ]
            for m in measured
        ]
        lines += ["", *table(["check", "grader", "calls", "passed", "failed", "unmeasured"], rows, left=3)]
        for m in measured:
            if m.causes:
                causes = ", ".join(f"{number:,} {EXPLANATIONS[cause].label}" for cause, number in m.causes.items())
                lines.append("  " + one_line(f"unmeasured in {m.check}: {causes}"))
        if members := [check.name for check in info.checks if check.member]:
            lines.append("  " + one_line(f"can also be required: {listing(members, 12)}"))
        lines.append("")
    return "\n".join(lines).rstrip()
