"""The scorecard: which cases a policy expects of a run, and how each came out on each check."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from math import fsum, isclose
from operator import attrgetter
from statistics import fmean

from inspect_verdict.cases import CaseEntry, CaseManifest
from inspect_verdict.decide.policy.models import AcceptancePolicy, CheckRequirement, SliceRequirement, task_matches
from inspect_verdict.decide.results import Subject
from inspect_verdict.decide.scorecard.directions import suggests_harm
from inspect_verdict.decide.scorecard.expected import expected_cases, with_labels
from inspect_verdict.decide.scorecard.grouping import AttemptsByCase
from inspect_verdict.decide.scorecard.meaning import (
    ALL_CHECKS,
    OWN_METRICS,
    Meaning,
    Problem,
    meaning_of,
    requirements_of,
    with_task_defaults,
)
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Cause, History, Outcome, unmeasured
from inspect_verdict.decide.scorecard.reading import AllChecksReader, CheckReader, Reader
from inspect_verdict.evidence import Attempt, Check, Run
from inspect_verdict.stats import reducer_named

_WAIVED = CaseResult(Outcome.NOT_APPLICABLE, waived=True)


@dataclass(frozen=True)
class Column:
    """One check's results, which line up with the scorecard's cases.

    `from_log` says that its figure is the logged metric, and not computed from these results. `amended` says that a
    score was edited or overruled. Only `all_checks` can be there without being `required`.
    """

    meaning: Meaning
    results: Sequence[CaseResult]
    reader: Reader | None = None
    from_log: bool = False
    amended: bool = False
    required: bool = True

    @property
    def requirement(self) -> CheckRequirement:
        return self.meaning.requirement

    @property
    def check(self) -> Check | None:
        """None if the run lacks it, and for `all_checks`."""
        return self.meaning.check

    @property
    def graded(self) -> bool:
        """Whether its scores are numbers on a scale, as opposed to passes and failures."""
        return isinstance(self.reader, CheckReader) and self.reader.graded


@dataclass(frozen=True)
class Scorecard:
    """A run read under a policy.

    `cases` are the expected cases that have a name, and `unnamed` counts those that the logs only imply.
    A case that never ran has an empty digest and unknown tags, unless a manifest or an early stop gave them.
    `unexpected` are cases that ran but are not in the pinned split, and `unsourced` lack the policy's `source_key`.
    `policy` is that of the run's task, with each glob among its slices replaced by the tags that it matches,
    if it `has_globs`. `shown_all_checks` is `all_checks`, where it is only shown.
    """

    run: Run
    policy: AcceptancePolicy
    cases: Sequence[CaseEntry]
    unnamed: int
    unexpected: Sequence[str]
    unsourced: Sequence[str]
    columns: Sequence[Column]
    attempts: Mapping[str, Sequence[Attempt]]
    shown_all_checks: Column | None = None
    has_globs: bool = False

    @property
    def subject(self) -> Subject:
        return Subject(self.run.info.id, self.run.info.task)

    def worst_attempt(self, case_id: str, checks: Container[str | None]) -> Attempt:
        """The attempt that shows what went wrong on `checks`: a failed one, else an unmeasured one, else the last."""
        readers = [column.reader for column in self.columns if column.reader and column.requirement.name in checks]

        def trouble(attempt: Attempt) -> tuple[bool, bool]:
            outcomes = {reader.attempt(attempt.result).outcome for reader in readers}
            return Outcome.FAILED in outcomes, Outcome.UNMEASURED in outcomes

        return max(reversed(self.attempts[case_id]), key=trouble)


def build_scorecard(
    run: Run,
    policy: AcceptancePolicy,
    manifest: CaseManifest | None = None,
    required: Sequence[CheckRequirement] | None = None,
    without_pass_mark: Container[str] = (),
) -> Scorecard:
    """Read a run under a policy.

    Args:
        run: The run.
        policy: The policy, with only those waivers that are in force.
        manifest: The manifest that the policy pins for this run's task, already loaded.
        required: The checks to read, in place of those that the policy requires.
        without_pass_mark: Graded checks whose scores count as measured although nothing says which pass.
    """
    policy = with_task_defaults(policy, run.info.task)
    attempts = AttemptsByCase(run.attempts)
    cases, unnamed = expected_cases(run, attempts, policy, manifest)
    distinct, history_keys = attempts.histories()
    histories: list[History | None] = [*distinct, (), None]
    not_run, other_case = len(distinct), len(distinct) + 1
    stamp, unexpected = run.info.manifest, []
    if manifest is not None:
        pinned = {case.id: case.digest for case in cases}
        others = {a.case_id for a in run.attempts if a.digest != pinned.get(a.case_id)}
        unexpected = sorted(others - pinned.keys())
        ran = dict(zip(attempts, history_keys, strict=True)) | dict.fromkeys(others, other_case)
        history_keys = [ran.get(case.id, not_run) for case in cases]
    elif policy.split and (stamp is None or stamp.split != policy.split):
        history_keys = [other_case] * len(history_keys)
    history_keys += [not_run] * (len(cases) - len(history_keys))
    cases, unsourced = with_labels(cases, run, policy)
    if has_globs := any(set("*?[") & set(part.tag) for part in policy.slices):
        policy = policy.model_copy(update={"slices": _slices(policy.slices, cases)})
    builder = _ColumnBuilder(
        run, policy, cases, {number: histories[number] for number in set(history_keys)}, history_keys
    )
    required = requirements_of(run.info, policy) if required is None else required
    columns = [
        builder.column(wanted, wanted.name in without_pass_mark)
        for wanted in required
        if not _is_all_checks(wanted, run)
    ]
    listed = next((wanted for wanted in required if _is_all_checks(wanted, run)), None)
    shown = builder.all_checks(columns, listed)
    if shown and listed:
        columns, shown = [*columns, shown], None
    return Scorecard(run, policy, cases, unnamed, unexpected, unsourced, columns, attempts, shown, has_globs)


def _is_all_checks(wanted: CheckRequirement, run: Run) -> bool:
    return wanted.name == ALL_CHECKS and all(check.name != ALL_CHECKS for check in run.info.checks)


def folded_tag(tag: str) -> str:
    """Strip a tag and fold its letter case, so that tags which were typed differently match."""
    return tag.strip().casefold()


def _slices(listed: Sequence[SliceRequirement], cases: Sequence[CaseEntry]) -> tuple[SliceRequirement, ...]:
    """One slice for each tag that is named or that a glob matches. A glob with no match stays, as an empty slice."""
    tags = {
        folded_tag(tag): tag for tag in sorted({tag for tags in set(map(attrgetter("tags"), cases)) for tag in tags})
    }
    matching: dict[str, list[SliceRequirement]] = {folded_tag(p.tag): [] for p in listed if folded_tag(p.tag) in tags}
    for part in listed:
        pattern = folded_tag(part.tag)
        for tag in [pattern] if pattern in tags else [tag for tag in tags if fnmatchcase(tag, pattern)] or [pattern]:
            matching.setdefault(tag, []).append(part)
    return tuple(_merged(tags.get(tag, parts[0].tag), parts) for tag, parts in matching.items())


def _merged(tag: str, parts: Sequence[SliceRequirement]) -> SliceRequirement:
    """The slice of a tag that `parts` match. Each limit is that of the tag's own slice, or else the strictest."""
    own, limits = [part for part in parts if folded_tag(part.tag) == folded_tag(tag)], {}
    for key in SliceRequirement.model_fields.keys() - {"tag"}:
        stated = ([getattr(p, key) for p in some if getattr(p, key) is not None] for some in (own, parts))
        limits[key] = (max if key.startswith("min_") else min)(next(filter(None, stated), ()), default=None)
    return (own or parts)[0].model_copy(update=limits | ({} if own else {"tag": tag}))


def _with_opposite_metric(meaning: Meaning, only_figure: bool) -> Meaning:
    """The meaning of a check whose logged metric is a harm that falls as its scores rise, so `better` fits only one."""
    if meaning.better == "higher":
        return meaning if meaning.requirement.bounds_figure else dataclasses.replace(meaning, figure_better="lower")
    problem = f'{meaning.metric} is 1 minus the mean score, so better = "lower" would count right answers as failures'
    found = Problem("direction", problem, 'Write better = "higher", or leave it out and bound the metric with max.')
    return meaning if only_figure else dataclasses.replace(meaning, problems=(*meaning.problems, found))


def is_pinned_grader(check: Check, requirement: CheckRequirement) -> bool:
    """Whether a check was graded by the grader and the model that the policy pins, if it pins any."""
    models = {model.name for model in check.models}
    return requirement.grader in (None, check.grader) and (
        requirement.grader_model is None or models == {requirement.grader_model}
    )


@dataclass(frozen=True)
class _ColumnBuilder:
    """Builds the columns of one run's scorecard.

    `history_keys` gives each case's key in `histories`, where None stands for another case than the pinned one.
    """

    run: Run
    policy: AcceptancePolicy
    cases: Sequence[CaseEntry]
    histories: Mapping[int, History | None]
    history_keys: Sequence[int]

    def column(self, wanted: CheckRequirement, without_pass_mark: bool) -> Column:
        meaning = meaning_of(self.run.info, wanted)
        if meaning.check is None or not is_pinned_grader(meaning.check, wanted):
            return Column(
                meaning, [unmeasured(Cause.OTHER_GRADER if meaning.check else Cause.UNSCORED)] * len(self.history_keys)
            )
        endings = {result for history in self.histories.values() for _, _, result in history or ()}
        from_log = self._is_from_log(meaning, plain := CheckReader(meaning, self.policy, ()))
        only_figure = (
            wanted.bounds_figure and not (wanted.bounds_mean or wanted.critical) and wanted.min_pass_rate is None
        )
        reduces_scores = wanted.bounds_mean or (wanted.pass_at is None and not only_figure)
        if from_log and reduces_scores and meaning.reduces and meaning.metric in OWN_METRICS and meaning.is_stock:
            problem = f"the trials do not give the logged {meaning.metric}, so the task gave {meaning.reducer} options"
            remedy = "No log records those. Bound the logged figure with min or max, or say what passes with pass_at."
            meaning = dataclasses.replace(
                meaning, problems=(*meaning.problems, Problem("unknown_reducer", problem, remedy))
            )
        if from_log and wanted.better and suggests_harm(meaning.metric) and self._is_complement(meaning, plain):
            meaning = _with_opposite_metric(meaning, only_figure)
        reader = CheckReader(meaning, self.policy, endings, without_pass_mark or (from_log and only_figure))
        amended = any(score and (score.edited or score.label is not None) for score in map(reader.score, endings))
        return Column(meaning, self._results(reader, self._waived(wanted.name)), reader, from_log, amended)

    def all_checks(self, columns: Sequence[Column], wanted: CheckRequirement | None) -> Column | None:
        """The column that a case passes by passing all of `columns`: if it is `wanted`, or there are several."""
        readers = {column.requirement.name: column.reader for column in columns if column.reader}
        marked = not any(
            c.meaning.problems or any(r.outcome is Outcome.SCORED for r in set(c.results)) for c in columns
        )
        if wanted is None and not (len(columns) > 1 and marked and len(readers) == len(columns)):
            return None
        reducer = (wanted and wanted.reducer) or next((column.meaning.reducer for column in columns), "all")
        # The best of several epochs is the worst for a check on which lower is better, so no such reducer serves both.
        reducer = reducer if reducer == "mean" or all(c.meaning.better == "higher" for c in columns) else "all"
        meaning = Meaning(wanted or CheckRequirement(ALL_CHECKS), None, reducer, self.run.info.epochs, "mean")
        reader = AllChecksReader(meaning, self.policy, list(readers.values()))
        results = self._results(reader, whole := self._waived(ALL_CHECKS))
        waived = {name: self._waived(name) for name in readers}
        for place in set().union(*waived.values()).difference(whole):
            left = [one for name, one in readers.items() if place not in waived[name]]
            results[place] = (
                self._read(AllChecksReader(meaning, self.policy, left), self.history_keys[place]) if left else _WAIVED
            )
        return Column(meaning, results, reader, required=wanted is not None)

    def _read(self, reader: Reader, key: int) -> CaseResult:
        history = self.histories[key]
        return unmeasured(Cause.OTHER_CASE) if history is None else reader.case(history, self.run.info.epochs)

    def _results(self, reader: Reader, waived: Collection[int]) -> list[CaseResult]:
        results = list(map({key: self._read(reader, key) for key in self.histories}.__getitem__, self.history_keys))
        for place in waived:
            results[place] = _WAIVED
        return results

    def _waived(self, check: str) -> set[int]:
        """The places of the cases that are waived on a check."""
        names = {
            w.case for w in self.policy.waivers if w.check in (None, check) and task_matches(w.task, self.run.info.task)
        }
        return {place for place, case in enumerate(self.cases) if case.id in names} if names else set()

    def _is_from_log(self, meaning: Meaning, reader: CheckReader) -> bool:
        """Whether the figure must be read from the log.

        A task can give the name `accuracy` to a figure of its own, or give a reducer options that no log records.
        That shows when the trials, taken as Inspect takes them, do not give the logged value.
        """
        logged = meaning.logged
        if meaning.whole or meaning.metric not in OWN_METRICS:
            return logged is not None
        if logged is None or logged.value is None or (logged.stock and not meaning.reduces):
            return False
        mean = self._mean_as_logged(meaning, reader)
        return not logged.stock if mean is None else not isclose(mean, logged.value, abs_tol=1e-9)

    def _is_complement(self, meaning: Meaning, reader: CheckReader) -> bool:
        """Whether the logged metric is 1 minus the mean score, as an error rate is where a score of 1 is right."""
        value, mean = meaning.logged and meaning.logged.value, self._mean_as_logged(meaning, reader)
        return isinstance(value, float) and mean is not None and isclose(value, 1 - mean) and not isclose(value, mean)

    def _mean_as_logged(self, meaning: Meaning, reader: CheckReader) -> float | None:
        """The mean of the trials as Inspect takes them, unless they may have changed since it logged its metrics."""
        reduce, scores = reducer_named(meaning.reducer) or fmean, Counter[float]()
        for key, times in Counter(self.history_keys).items():
            finals = [result for _, final, result in self.histories[key] or () if final]
            if any(score.edited for result in finals for score in result.scores) or self.histories[key] is None:
                return None
            numbers = [number for number in map(reader.logged_number, finals) if number is not None]
            if numbers and (reduced := reduce(numbers)) is not None:
                scores[reduced] += times
        return fsum(score * times for score, times in scores.items()) / (scores.total() or 1)
