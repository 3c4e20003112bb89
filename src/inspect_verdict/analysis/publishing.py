"""Publishing one model's figures to the Hub: a section of its card, and `.eval_results` files."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.analysis import model_card
from inspect_verdict.analysis.contenders import contenders_of
from inspect_verdict.analysis.figures import CheckValues, Evidence, check_values, report_of
from inspect_verdict.analysis.hub_datasets import HubDataset, dataset_of, manifest_of, named_datasets
from inspect_verdict.base import VERSION, Location, VerdictError, count, digest_of, listing, percent, redact, suggest
from inspect_verdict.decide import AcceptancePolicy, Answer, LoadedPolicy, as_policy, is_advisory, runs_that_count
from inspect_verdict.evidence import Report


class PublishedFigure(Struct, frozen=True, kw_only=True):
    """One check's figure. It is `partial` unless every case of its dataset's split was measured and counts."""

    task: str
    check: str
    headline: bool
    metric: str
    reducer: str
    better: str | None
    value: float
    interval: tuple[float, float] | None
    confidence: float
    cases: int
    unmeasured: int
    waived: int
    epochs: int
    partial: bool
    date: str
    dataset: HubDataset | None


class Publication(Struct, frozen=True, kw_only=True):
    """What is published. `files` holds the card's section under README.md, and each result file under its path.

    `digest` is the SHA-256 of the `decision`, the policy's digest and each run's. `decision` is null without a policy.
    """

    schema: str = "inspect-verdict.publication/v1"
    model: str
    decision: Answer | None
    digest: str
    policy_digest: str | None
    figures: tuple[PublishedFigure, ...]
    files: dict[str, str] = {}
    pull_request: str | None = None
    notes: tuple[str, ...] = ()


def publish(
    evidence: Evidence,
    folder: Location | None = None,
    policy: AcceptancePolicy | Location | None = None,
    *,
    repo: str | None = None,
    datasets: Sequence[str] = (),
    baseline: Evidence | None = None,
    gated: bool = True,
) -> Publication:
    """Make a model card section and the Hub's result files from one model's complete runs. No case's text is in them.

    Args:
        evidence: A report, or paths of logs, folders of logs or stored reports. Each task's newest run counts.
        folder: Where to write them. A README.md that is there keeps all but our section.
        policy: A policy, or the path of one. Its decision is published, and must not be indeterminate.
        repo: A model on the Hub, on which to open a pull request.
        datasets: `[TASK=]OWNER/NAME[@REVISION][:TASK_ID]`, where the logs do not say which dataset a task is.
        baseline: The earlier evidence, for a policy that compares with one.
        gated: False to use the policy only for how the runs are read, and none of its thresholds.
    """
    loaded = LoadedPolicy.load(as_policy(policy), compared=baseline is not None)
    everything, gated = report_of(evidence), baseline is not None or (gated and policy is not None)
    report = runs_that_count(everything.latest(), loaded.policy)
    contenders = contenders_of(report, loaded, None if baseline is None else report_of(baseline))
    if len(contenders) != 1:
        found = listing([one.name for one in contenders]) or "none that the policy counts"
        raise VerdictError(f"A card is of one model, and the evidence has {found}. Name that model's logs.")
    [contender] = contenders
    decision, gaps = contender.decision, contender.gaps
    if gated and decision.decision is Answer.INDETERMINATE:
        gaps = gaps or [found.problem for found in decision.findings if found.kind != "note"]
    if gaps:
        raise VerdictError(
            f"Nothing was published, as the evidence is incomplete: {'; '.join(gaps[:3])}. "
            "`verdict gate` says what resolves it."
        )
    named, figures, notes = _datasets_by_task(datasets, list(contender.tasks)), list[PublishedFigure](), list[str]()
    for task, headline in sorted(contender.tasks.items()):
        if is_advisory(loaded.policy, headline.info.task) and (headline.unmeasured or not headline.info.finished):
            notes.append(f"{task} is advisory and incomplete, so it is left out.")
        else:
            figures += _figures(task, headline, named.get(task), report, loaded)
    if left_out := len(everything.runs) - len(report.runs):
        notes.append(f"{count(left_out, 'run')} left out: older than another of its task, or not the policy's model.")
    if not figures:
        raise VerdictError("Nothing was published, as no check has a figure.")
    answer, policy_digest = (decision.decision, decision.policy_digest) if gated else (None, None)
    digest = digest_of(
        [answer, policy_digest, *(sorted(runs.values()) for runs in (decision.audit.evidence, decision.audit.baseline))]
    )
    draft = Publication(
        model=contender.name, decision=answer, digest=digest, policy_digest=policy_digest, figures=tuple(figures)
    )
    section, results = _card_section(draft), dict(_result_files(figures, notes))
    if folder is not None:
        model_card.write_folder(folder, section, results)
    address = model_card.open_pull_request(repo, section, results) if repo else None
    notes += [f"{repo} already has these results."] if repo and not address else []
    return replace(draft, files={model_card.CARD: section, **results}, pull_request=address, notes=tuple(notes))


def _datasets_by_task(datasets: Sequence[str], tasks: Sequence[str]) -> dict[str, HubDataset]:
    found = {}
    for name, dataset in named_datasets(datasets).items():
        matching = [task for task in tasks if name in (None, task, task.rpartition("/")[2])]
        if len(matching) != 1:
            raise VerdictError(f"Say which task is {dataset.id}, as TASK={dataset.id}. {suggest(name or '', tasks)}")
        found[matching[0]] = dataset
    return found


def _figures(
    task: str, headline: CheckValues, named: HubDataset | None, report: Report, loaded: LoadedPolicy
) -> Iterator[PublishedFigure]:
    card, info = headline.card, headline.info
    manifest = manifest_of(card, loaded)
    dataset = dataset_of(card, manifest, report)
    if named:
        known = dataset.revision if dataset and dataset.id == named.id else None
        dataset = replace(named, revision=named.revision or known)
    whole = info.manifest.cases if info.manifest else info.dataset_cases
    subset = len(card.cases) < whole or info.cut_short or bool(manifest and (manifest.drawn or manifest.source.limit))
    for place, check in enumerate(check_values(card, loaded)):
        if (own := check.measurement).value is not None:
            yield PublishedFigure(
                task=task,
                check=own.check,
                headline=not place,
                metric=own.metric,
                reducer=own.reducer,
                better=own.better,
                value=own.value,
                interval=own.value_interval,
                confidence=own.confidence,
                cases=own.cases,
                unmeasured=check.unmeasured,
                waived=own.waived,
                epochs=info.epochs,
                partial=subset or bool(check.unmeasured or own.waived),
                date=info.created,
                dataset=dataset,
            )


def _code(text: str) -> str:
    """A name from a log, as text that stays in its cell."""
    plain = "".join(char if char.isprintable() and char not in "`|<>" else " " for char in redact(text))
    return f"`{plain.strip()[:200] or '?'}`"


def _card_section(publication: Publication) -> str:
    lines = [model_card.START, "## Evaluation results", ""]
    lines += [
        "| Task | Check | Metric | Value | Interval | Cases | Dataset | Run on |",
        "|:--|:--|:--|--:|--:|--:|:--|:--|",
    ]
    for one in publication.figures:
        metric = _code(one.metric) + ", lower is better" * (one.better == "lower")
        metric += f", {_code(one.reducer)} of {one.epochs} epochs" * (one.epochs > 1)
        gaps = [f"{size:,} {word}" for size, word in ((one.unmeasured, "unmeasured"), (one.waived, "waived")) if size]
        cases = f"{one.cases:,}" + f" ({', '.join(gaps) or 'a subset'})" * one.partial
        dataset = "not recorded"
        if one.dataset:
            revision = _code(one.dataset.revision) if one.dataset.revision else "an unrecorded revision"
            dataset = f"{_code(one.dataset.id)} at {revision}"
        interval = "{:.4g} to {:.4g}".format(*one.interval) if one.interval else "none"
        cells = (_code(one.task), _code(one.check), metric, f"{one.value:.4g}", interval, cases, dataset, one.date[:10])
        lines.append(f"| {' | '.join(cells)} |")
    levels = " or ".join(sorted({percent(one.confidence) for one in publication.figures}))
    lines += [
        "",
        f"Each end of an interval is a one-sided bound at {levels} confidence.",
        "",
    ]
    decided = (
        f"Decision: **{publication.decision}**, under the policy `{publication.policy_digest}`."
        if publication.decision
        else "No policy was applied."
    )
    lines += [
        f"Model: {_code(publication.model)}. {decided} Digest: `{publication.digest}` (inspect-verdict {VERSION}).",
        model_card.END,
    ]
    return "\n".join(lines) + "\n"


def _result_files(figures: Sequence[PublishedFigure], notes: list[str]) -> Iterator[tuple[str, str]]:
    """A result file for each task's headline that a leaderboard can take. `notes` gains the reason for each other."""
    import yaml
    from huggingface_hub import EvalResultEntry, eval_result_entries_to_yaml

    files: dict[str, list[EvalResultEntry]] = {}
    for one in (one for one in figures if one.headline):
        if one.dataset is None:
            notes.append(
                f"{one.task} has no result file, as its dataset on the Hub is unknown. Name it with --dataset."
            )
        elif one.partial:
            notes.append(
                f"{one.task} has no result file, as a leaderboard needs a figure on every case of the dataset."
            )
        else:
            name = re.sub(r"[^\w.-]+", "_", redact(one.task).partition(" (")[0].rpartition("/")[2])
            said = redact(
                f"{one.task}: {one.metric} of {one.check} on {count(one.cases, 'case')}, {count(one.epochs, 'epoch')}"
            )
            dataset, task_id = one.dataset, one.dataset.task_id or name
            entry = EvalResultEntry(dataset.id, task_id, one.value, dataset.revision, date=one.date or None, notes=said)
            files.setdefault(f"{model_card.RESULTS}{name}.yaml", []).append(entry)
            if not dataset.task_id:
                notes.append(
                    f"{one.task} is filed under the task id {task_id!r}. "
                    f"If the eval.yaml of {dataset.id} has another, add --dataset {dataset.id}:TASK_ID."
                )
    for path, entries in files.items():
        yield path, model_card.SIGNATURE + yaml.safe_dump(eval_result_entries_to_yaml(entries), sort_keys=False)
