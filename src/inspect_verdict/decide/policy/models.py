"""The tables of a policy, and the rules that their keys must keep together."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from enum import StrEnum
from fnmatch import fnmatchcase
from itertools import product
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from inspect_verdict.base import Location, VerdictError, suggest
from inspect_verdict.decide.policy.base import Amount, Confidence, File, Flag, Name, Number, Rate, Table
from inspect_verdict.decide.policy.files import add_flags, read_settings, with_paths, with_resolved_paths
from inspect_verdict.decide.policy.keys import FigureKeys, ScoreKeys, ThresholdKeys
from inspect_verdict.evidence import LIMITS

if TYPE_CHECKING:
    from inspect_verdict.decide.decision import Decision
    from inspect_verdict.evidence import Report


class TrialScope(StrEnum):
    """Which of a trial's attempts count."""

    ALL_ATTEMPTS = "all_attempts"
    FINAL_ATTEMPT = "final_attempt"


def _known_limit(name: str) -> str:
    if name not in LIMITS:
        raise ValueError(f"Inspect has no such limit. {suggest(name, LIMITS)}")
    return name


def _refuse_repeats(names: Iterable[str]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"{repeated[0]!r} is listed twice. Keep one.")


class CheckRequirement(FigureKeys):
    """A check that must be measured and meet its thresholds."""

    positional = (
        "name",
        "critical",
        "grader",
        "grader_model",
        "calibration",
        "min_agreement",
        "corrected_rate",
        "margin",
    )

    name: Name = Field(
        kw_only=False, description="The check: a scorer's name, or `scorer.key` for a dict score, or `all_checks`."
    )
    critical: Flag = Field(default=False, description="Whether one failure rejects.")
    grader: Name | None = Field(default=None, description="The grader's digest, which `verdict show` prints.")
    grader_model: Name | None = Field(default=None, description="The one model that the scorer must have called.")
    calibration: File | None = Field(
        default=None, description="The judge's stored calibration, relative to the policy."
    )
    min_agreement: Rate | None = Field(default=None, description="The least agreement of the judge with its labels.")
    corrected_rate: Flag = Field(
        default=False, description="Whether `min_pass_rate` applies to the rate that labels correct."
    )
    margin: Amount | None = Field(default=None, description="This check's own margin against a baseline.")

    @model_validator(mode="after")
    def _has_its_calibration(self) -> Self:
        if (self.corrected_rate or self.min_agreement is not None) and not self.calibration:
            raise ValueError(f'{self.name} needs calibration = "FILE", from `verdict calibrate --output`.')
        return self


class SliceRequirement(ThresholdKeys):
    """The cases with one tag, on which every required check must also hold."""

    positional = ("tag", "max_error_rate", "margin")

    tag: Name = Field(
        kw_only=False, description="The tag, in any letter case. A glob makes a slice of each tag that it matches."
    )
    max_error_rate: Rate | None = Field(
        default=None, description="The greatest share of this slice's cases with an error."
    )
    margin: Amount | None = Field(default=None, description="This slice's own margin against a baseline.")


class BaselineRequirement(Table):
    """How much worse than a baseline a run may be."""

    fail_on_regression: Flag | None = Field(
        default=None, description="Whether one regressed case rejects, if there is no margin."
    )
    margin: Amount | None = Field(default=None, description="The fall to tolerate as noise, such as 0.02.")
    confidence: Confidence | None = Field(
        default=None, description="Of each one-sided bound. Default: the policy's, or 0.95."
    )
    allow_engine_change: Flag = Field(default=False, description="Compare stock scorers across releases of Inspect.")
    allow_legacy_identity: Flag = Field(
        default=False, description="Pair records that have no identity by prompt and order."
    )

    @property
    def decides(self) -> bool:
        return self.margin is not None or bool(self.fail_on_regression)


class RunKeys(FigureKeys):
    """What is asked of one run. At the top of a policy these are every task's defaults."""

    checks: tuple[CheckRequirement, ...] = Field(
        default=(), kw_only=False, description="The required checks. Default: all."
    )
    slices: tuple[SliceRequirement, ...] = Field(
        default=(), kw_only=False, description="Groups of cases that must pass by themselves."
    )
    manifest: File | None = Field(
        default=None, description="Expect exactly this manifest's cases. Relative to the policy."
    )
    split: Name | None = Field(default=None, description="The split to expect. Default: the only one, or `test`.")
    max_error_rate: Rate = Field(default=0.0, description="The greatest share of cases with an error.")
    trial_scope: TrialScope = Field(
        default=TrialScope.ALL_ATTEMPTS, description="Whether attempts that were retried count."
    )
    accepted_limits: tuple[Annotated[Name, AfterValidator(_known_limit)], ...] = Field(
        default=(), description=f"The limits whose trials count as they were scored: {', '.join(LIMITS)}."
    )
    accepted_reasons: tuple[Name, ...] = Field(
        default=(), description="Score reasons that blame the model and not the scorer."
    )
    accept_fallbacks: Flag = Field(default=False, description="Count answers that a fallback model gave.")
    accept_edits: Flag = Field(default=False, description="Count scores that were edited.")
    allow_subset: Flag = Field(
        default=False, description="Expect only the cases that the run planned, as with `--limit`."
    )
    tag_keys: tuple[Name, ...] = Field(default=(), description="Sample metadata keys whose values are tags.")
    source_key: Name | None = Field(default=None, description="The sample metadata key that holds a case's source.")
    confidence: Confidence | None = Field(
        default=None, description="Such as 0.95: thresholds must then hold for cases like these."
    )
    baseline: BaselineRequirement | None = Field(
        default=None, description="How much worse than an earlier run this one may be."
    )
    max_cost_per_case: Amount | None = Field(
        default=None, description="The most dollars that a trial may cost on average."
    )
    max_tokens_per_case: Amount | None = Field(
        default=None, description="The most tokens that a trial may use on average."
    )
    max_p95_seconds: Amount | None = Field(default=None, description="The seconds within which 95% of trials must end.")
    overrides: File | None = Field(
        default=None, description="A filled label sheet whose labels replace the judge's verdicts."
    )

    @field_validator("checks", "slices")
    @classmethod
    def _lists_each_once(cls, tables: tuple[Any, ...]) -> tuple[Any, ...]:
        _refuse_repeats(getattr(table, table.positional[0]) for table in tables)
        return tables

    @model_validator(mode="after")
    def _corrects_only_rates(self) -> Self:
        for check in self.checks:
            tables: tuple[ThresholdKeys, ...] = (self, check, *self.slices)
            means = ((table.min_mean, table.max_mean) != (None, None) for table in tables)
            if check.corrected_rate and (check.critical or any(means) or check.bounds_figure):
                raise ValueError(
                    f"{check.name} has corrected_rate, so it cannot have critical, min_mean or another bound."
                )
        return self

    def with_inherited(self, check: CheckRequirement) -> CheckRequirement:
        """Copy `check` with what it inherits. A bound on the mean that its own contradicts is for another scale."""
        inherited = {key: getattr(self, key) for key in ScoreKeys.model_fields if getattr(check, key) is None}
        merged = check.model_copy(update=inherited)
        if merged.min_mean is not None and merged.max_mean is not None and merged.min_mean > merged.max_mean:
            return merged.model_copy(update={"min_mean": check.min_mean, "max_mean": check.max_mean})
        return merged


class TaskRequirement(RunKeys):
    """A task that must have a run, and what that run must show."""

    positional = ("name",)

    name: Name = Field(description="The task, with or without its package. A glob matches several.")
    advisory: Flag = Field(default=False, description="Whether it is only assessed and shown, and never decides.")
    variants: tuple[Name, ...] = Field(
        default=(), description="Variants that must each have a run, by their settings, such as `lang=fr`."
    )
    margin: Amount | None = Field(default=None, description="This task's own margin against a baseline.")


class Waiver(Table):
    """A case that leaves the count, for a stated reason."""

    positional = ("case", "reason")

    case: Annotated[Name, BeforeValidator(lambda id: str(id) if type(id) is int else id)] = Field(
        kw_only=False, description="The case's id."
    )
    reason: str = Field(
        default="", kw_only=False, description="Why it is waived. It is required, and is shown with the decision."
    )
    task: Name = Field(default="*", description="The case's task. Default: any.")
    check: Name | None = Field(default=None, description="The one check that is waived. Default: all.")
    until: date | None = Field(default=None, description="The last day, in UTC, on which it is waived.")

    @model_validator(mode="after")
    def _has_a_reason(self) -> Self:
        if not self.reason.strip():
            raise ValueError(f'the waiver of {self.case!r} has no reason. Add the line reason = "WHY".')
        return self


def task_matches(pattern: str, task: str) -> bool:
    """Whether a name or a glob is that of a task. Either may have the task's package, or lack it."""
    names = {task, task.rpartition("/")[2]}
    return pattern in names or any(fnmatchcase(name, pattern) for name in names) or pattern.rpartition("/")[2] == task


class AcceptancePolicy(RunKeys):
    """What a release must show. With no `checks`, every check in the evidence is required."""

    positional = (
        *("checks", "slices", "manifest", "split", "max_error_rate", "trial_scope", "accepted_limits", "accept_edits"),
        *("allow_subset", "tag_keys", "source_key", "confidence", "baseline", "stop_error"),
    )

    tasks: tuple[TaskRequirement, ...] = Field(
        default=(), description="The tasks of a suite. The first that matches applies."
    )
    waivers: tuple[Waiver, ...] = Field(default=(), description="Cases that leave the count.")
    model: Name | None = Field(default=None, description="A model's name, or a glob. Other models' runs do not count.")
    stop_error: Annotated[Number, Field(ge=0, le=0.5)] = Field(
        default=0.05, description="The most that an early stop may risk."
    )

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        """What is inherited must agree with what is stated."""
        _refuse_repeats(task.name for task in self.tasks)
        for task in self.tasks or [None]:
            merged = self._with_task(task)
            tables: list[FigureKeys] = [merged, *map(merged.with_inherited, merged.checks)]
            for table in tables:
                try:
                    table.check_directions()
                except ValueError as error:
                    place = " in ".join(
                        one.name for one in (table, task) if isinstance(one, CheckRequirement | TaskRequirement)
                    )
                    raise ValueError(f"{place}: with what it inherits, {error}") from None
        return self

    def task_for(self, task: str) -> TaskRequirement | None:
        return next((entry for entry in self.tasks if task_matches(entry.name, task)), None)

    def for_task(self, task: str) -> Self:
        """The policy of one task's runs: the top level, under the keys of the first entry that matches."""
        return self._with_task(self.task_for(task))

    def _with_task(self, task: TaskRequirement | None) -> Self:
        if task is None:
            return self
        stated = task.model_fields_set & RunKeys.model_fields.keys()
        for pair in ({"min", "max"}, {"min_mean", "max_mean"}):
            stated |= pair if stated & pair else set()
        own = {key: getattr(task, key) for key in stated}
        if task.baseline or task.margin is not None:
            tables = (table.model_dump(exclude_unset=True) for table in (self.baseline, task.baseline) if table)
            rules: dict[str, Any] = {key: value for table in tables for key, value in table.items()}
            if task.baseline and task.baseline.fail_on_regression:
                rules["margin"] = task.baseline.margin
            rules |= {} if task.margin is None else {"margin": task.margin}
            own["baseline"] = BaselineRequirement(**rules)
        return self.model_copy(update={**own, "tasks": (task,)})

    def counts_model(self, model: str) -> bool:
        return self.model in (None, model) or fnmatchcase(model, self.model or "")

    @property
    def compares(self) -> bool:
        """Whether a comparison with a baseline decides anything, for any task."""
        return any((rules := self._with_task(task).baseline) and rules.decides for task in (None, *self.tasks))

    @property
    def files(self) -> list[str]:
        """The path of each file that the policy names."""
        paths: list[str] = []
        with_paths(self.settings(), paths.append)
        return paths

    @classmethod
    def load(cls, path: Location | None, **flags: Any) -> Self:
        """Read a TOML or JSON policy. The paths in it are relative to the file.

        Args:
            path: The file, or None for a policy of `flags` alone.
            flags: Top-level keys that add to the file. One that the file sets differently is an error.
        """
        if path is None:
            return cls.parse(flags, "The flags")
        settings = read_settings(path, flags.get("source_key", "source_id"))
        cls.parse(settings, str(path))
        return cls.parse(add_flags(with_resolved_paths(path, settings), flags, str(path)), "The flags")

    def evaluate(self, report: "Report | Location", baseline: "Report | Location | None" = None) -> "Decision":
        """Decide whether the evidence meets this policy. It is `gate(report, policy, baseline)`.

        Args:
            report: A report, or the path of a log, a folder of logs or a stored report.
            baseline: Earlier evidence that `report` must be no worse than.
        """
        from inspect_verdict.decide.gate import gate

        return gate(report, self, baseline)

    @property
    def metadata_keys(self) -> tuple[str, ...]:
        return tuple(sorted({*self.tag_keys, *filter(None, [self.source_key])}))

    def with_baseline(self, **settings: float | bool | None) -> Self:
        """Copy the policy with settings added to its `baseline` table, which they may not overrule."""
        given = {key: item for key, item in settings.items() if item is not None and item is not False}
        present = self.baseline.model_dump(exclude_defaults=True) if self.baseline else {}
        for task, (key, value) in product((None, *self.tasks), given.items()):
            rules = self._with_task(task).baseline
            if rules and rules.model_dump(exclude_defaults=True).get(key, value) != value:
                place = f"for {task.name}" if task else "under [baseline]"
                raise VerdictError(f"The policy sets {key} {place}, and so does a flag. Set it in one place.")
        if not given:
            return self
        return self.model_copy(update={"baseline": BaselineRequirement.parse(present | given, "The flags")})

    def settings(self) -> dict[str, Any]:
        """The policy as a file would hold it. Its digest is taken of this, so the form may never change."""
        stated = {key: getattr(self, key) for key in ("max_error_rate", "stop_error") if key in self.model_fields_set}
        settings = self.model_dump(mode="json", exclude_defaults=True) | stated
        # A task that restates a default overrules the top level.
        return settings | (
            {"tasks": [task.model_dump(mode="json", exclude_unset=True) for task in self.tasks]} if self.tasks else {}
        )


def as_policy(policy: AcceptancePolicy | Location | None) -> AcceptancePolicy:
    """Take a policy, the path of one, or None for the defaults."""
    if not isinstance(policy, AcceptancePolicy | str | PathLike | None):
        raise VerdictError(f"A policy is an AcceptancePolicy or a file's path, not a {type(policy).__name__}.")
    return policy if isinstance(policy, AcceptancePolicy) else AcceptancePolicy.load(policy)
