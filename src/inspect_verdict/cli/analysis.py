"""`verdict rank`, `history`, `plan` and `publish`."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from inspect_verdict.cli.output import Outputs, json_option
from inspect_verdict.cli.policy import evidence_options, policy_from, policy_options

if TYPE_CHECKING:
    from inspect_verdict.decide import AcceptancePolicy
    from inspect_verdict.render import Analysis

F = TypeVar("F", bound=Callable[..., Any])

_THRESHOLDS = (
    "min_pass_rate",
    "min",
    "max",
    "min_mean",
    "max_mean",
    "max_cost_per_case",
    "max_tokens_per_case",
    "max_p95_seconds",
)
_evidence = click.argument("evidence", nargs=-1, required=True)
_baseline = click.option("--baseline", metavar="EVIDENCE", help="Accept only what is no worse than this earlier run.")
_engines = click.option("--allow-engine-change", is_flag=True, help="Compare stock scorers across releases of Inspect.")


def _outputs(command: F) -> F:
    command = click.option("--markdown", metavar="FILE", help="Also write it as Markdown.")(command)
    return json_option(
        click.option("--html", metavar="FILE", help="Also write it as one self-contained page.")(command)
    )


def _take_outputs(options: dict[str, Any], inputs: Iterable[str | None]) -> Outputs:
    return Outputs.take(options, [*inputs, options["policy"], options["manifest"]])


def _deliver(outputs: Outputs, result: "Analysis") -> None:
    from inspect_verdict.render import analysis_outline

    outputs.write(analysis_outline(result), lambda: result)


def _has_thresholds(options: dict[str, Any]) -> bool:
    """Whether there is something to accept or reject by. Flags that only say which evidence counts set none."""
    return any(options[key] is not None for key in ("policy", *_THRESHOLDS))


def _policy(options: dict[str, Any], baseline: str | None = None) -> "AcceptancePolicy":
    """The policy from the options. `--allow-engine-change` makes a [baseline] table, which must not ask for one."""
    allowed = options.pop("allow_engine_change", False)
    policy = policy_from(**options)
    amended = policy.with_baseline(allow_engine_change=allowed)
    if amended.baseline and policy.baseline is None and baseline is None:
        return amended.model_copy(
            update={"baseline": amended.baseline.model_copy(update={"fail_on_regression": False})}
        )
    return amended


@click.command()
@_evidence
@click.option("--prefer", type=click.Choice(["cost", "tokens", "seconds"]), help="Choose the model that uses least...")
@click.option("--margin", type=float, metavar="M", help="...of those shown to be within M of the best, such as 0.02.")
@policy_options
@_baseline
@_engines
@_outputs
def rank(evidence: tuple[str, ...], prefer: Any, margin: float | None, baseline: str | None, **options: Any) -> None:
    """Rank models on their shared cases, and choose one.

    EVIDENCE is logs, folders of logs or reports. With a policy or a threshold, only an accepted model is chosen.
    It only describes, so it exits 0 even when there is no choice.
    """
    from inspect_verdict import analysis

    outputs, gated = _take_outputs(options, [*evidence, baseline]), _has_thresholds(options)
    policy = _policy(options, baseline)
    _deliver(outputs, analysis.rank(evidence, policy, prefer=prefer, margin=margin, baseline=baseline, gated=gated))


@click.command()
@_evidence
@click.option("--across-models", is_flag=True, help="Put every model's runs in one series, as for checkpoints.")
@evidence_options
@_engines
@_outputs
def history(evidence: tuple[str, ...], across_models: bool, **options: Any) -> None:
    """Find when a figure changed, and the broken and flaky cases.

    EVIDENCE is logs, folders of logs or reports. It only describes, so it exits 0 whatever it finds.
    """
    from inspect_verdict import analysis

    outputs = _take_outputs(options, evidence)
    _deliver(outputs, analysis.history(evidence, _policy(options), across_models=across_models))


@click.command()
@click.argument("pilot")
@click.argument("candidate", required=False)
@click.option("--detect", type=float, required=True, metavar="D", help="The fall to find: 0.05 is five points.")
@click.option("--power", type=float, default=0.8, help="The chance of finding it. Default: 0.8.")
@click.option("--confidence", type=float, help="Of the gate's one-sided bound. Default: 0.95.")
@evidence_options
@_engines
@_outputs
def plan(pilot: str, candidate: str | None, detect: float, power: float, **options: Any) -> None:
    """Say how many cases and epochs it takes to find a fall.

    PILOT is a small run, best with several epochs. CANDIDATE is a second run on the same cases.
    """
    from inspect_verdict import analysis

    outputs = _take_outputs(options, [pilot, candidate])
    _deliver(outputs, analysis.plan(pilot, candidate, detect=detect, power=power, policy=_policy(options)))


@click.command()
@_evidence
@click.option("-o", "--output", "folder", required=True, metavar="DIR", help="Where README.md and .eval_results go.")
@click.option("--repo", metavar="ID", help="Also open a pull request on this model on the Hub.")
@click.option(
    "--dataset",
    "datasets",
    multiple=True,
    metavar="ID",
    help="The dataset on the Hub: [TASK=]OWNER/NAME[@REVISION][:TASK_ID].",
)
@policy_options
@_baseline
@_outputs
def publish(
    evidence: tuple[str, ...],
    folder: str,
    repo: str | None,
    datasets: tuple[str, ...],
    baseline: str | None,
    **options: Any,
) -> None:
    """Put a model's figures on its card on the Hugging Face Hub.

    EVIDENCE holds one model's runs, which must be complete. No case's text is published.
    """
    from inspect_verdict import analysis

    outputs, gated = _take_outputs(options, [*evidence, baseline, f"{folder}/README.md"]), _has_thresholds(options)
    policy = _policy(options)
    published = analysis.publish(evidence, folder, policy, repo=repo, datasets=datasets, baseline=baseline, gated=gated)
    _deliver(outputs, published)
