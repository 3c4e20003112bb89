"""`verdict gate`."""

from typing import Any

import click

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
    policy = policy_from(**options)
    if bundle:
        from inspect_verdict.decide import check_bundle_folder

        others = [*evidence, baseline, options["policy"], *policy.files, *(one.path for one in outputs.destinations)]
        check_bundle_folder(bundle, list(filter(None, others)))

    def load(*locations: str) -> Report:
        report = Report.load(*locations)
        return report.latest() if latest else report

    decision = policy.evaluate(load(*evidence), None if baseline is None else load(baseline))
    if bundle:
        from inspect_verdict.decide import write_bundle
        from inspect_verdict.render import to_html

        sources = [evidence] if baseline is None else [evidence, (baseline,)]
        write_bundle(bundle, decision, {"decision.html": to_html(decision)}, sources, latest)
    return outputs.deliver(decision)
