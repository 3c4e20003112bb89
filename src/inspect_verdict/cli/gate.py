"""`verdict gate`."""

from functools import cache
from importlib import import_module
from typing import Any

import click

from inspect_verdict import decide, render, stats
from inspect_verdict.cli.output import Outputs, output_options
from inspect_verdict.cli.policy import baseline_options, policy_from, policy_options


@click.command()
@click.argument("evidence", nargs=-1, required=True)
@policy_options
@click.option("--baseline", metavar="EVIDENCE", help="Also require that it is no worse than this earlier run.")
@baseline_options
@click.option("--latest", is_flag=True, help="Gate only the newest run of each task and model.")
@click.option("--bundle", metavar="DIR", help="Keep the decision with all that `verdict verify` needs to repeat it.")
@output_options
def gate(evidence: tuple[str, ...], baseline: str | None, latest: bool, bundle: str | None, **options: Any) -> int:
    """Decide whether a run can ship.

    EVIDENCE is a log, a folder of logs or a report, local or at any fsspec URL.
    Exits 0 on accept, 1 on reject, and 2 when it is indeterminate.
    """
    from inspect_verdict.evidence import Report

    outputs = Outputs.take(options, [*evidence, baseline, options["policy"], options["manifest"], options["overrides"]])

    @cache
    def prepared() -> "decide.AcceptancePolicy":
        """Load the policy and what decides, which on a large log is done while workers read."""
        policy = policy_from(**options)
        if bundle:
            others = [*evidence, baseline, options["policy"], *policy.files, *(to.path for to in outputs.destinations)]
            decide.check_bundle_folder(bundle, list(filter(None, others)))
        stats.preload()
        import_module("inspect_verdict.decide.gate")
        return policy

    def load(*locations: str) -> Report:
        report = Report.load(*locations, meanwhile=prepared)
        return report.latest() if latest else report

    report, before = load(*evidence), None if baseline is None else load(baseline)
    decision = prepared().evaluate(report, before)
    if bundle:
        sources = [evidence] if baseline is None else [evidence, (baseline,)]
        decide.write_bundle(bundle, decision, {"decision.html": render.to_html(decision)}, sources, latest)
    return outputs.deliver(decision)
