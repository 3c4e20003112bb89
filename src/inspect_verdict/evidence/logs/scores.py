"""A log's scores as facts, and the checks and graders behind them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from inspect_verdict import judging
from inspect_verdict.base import VerdictError, canonical_json, redact_settings
from inspect_verdict.evidence.logs.graders import GRADER_FAILED, grader_failure, grader_model
from inspect_verdict.evidence.logs.layout import Header, LoggedScore, Sample
from inspect_verdict.evidence.logs.signals import GRADER_CUT_OFF, GRADER_REASONS, MODEL_REASONS, OPERATOR_REASONS
from inspect_verdict.evidence.logs.transcript import Activity
from inspect_verdict.evidence.records import Check, Fault, GraderModel, Score
from inspect_verdict.judging import Status

_GRADE_NOT_FOUND = "Grade not found in model output"
_VERDICT_VALUES = {Status.PASS: "C", Status.FAIL: "I"}
_COMBINERS = ("multi_scorer", "cascade")


class ScoreReader:
    """Reads the scores of one log's samples, and learns its checks on the way."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._declared = _declared_scorers(header)
        self._seen: dict[str, dict[str, bool]] = defaultdict(dict)
        self._summaries: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._models: dict[str, set[GraderModel]] = defaultdict(set)

    def logged(self, sample: Sample) -> dict[str, LoggedScore]:
        if sample.score is not None:
            # The first log format had one scorer, which only the header names.
            return {next(iter(self._declared), "score"): sample.score}
        return sample.scores or {}

    def read(self, sample: Sample, grading: Mapping[str, Activity]) -> tuple[Score, ...]:
        """The sample's scores. `grading` is what each scorer did."""
        logged = self.logged(sample)
        if grading:
            grading = {_scored_as(scorer, logged): activity for scorer, activity in grading.items()}
            for scorer, activity in grading.items():
                self._models[scorer].update(map(grader_model, activity.calls))
        return tuple([s for name, one in logged.items() for s in self._scores(name, one, grading.get(name), sample)])

    def _scores(self, scorer: str, logged: LoggedScore, activity: Activity | None, sample: Sample) -> Iterator[Score]:
        seen, metadata = self._seen[scorer], logged.metadata
        edited = bool(logged.history) or logged.reason in OPERATOR_REASONS
        # A scorer that combines others hands on one member's metadata, which says nothing of the rest.
        if (
            metadata
            and metadata.verdict
            and not (metadata.panel or metadata.decided_by or scorer.startswith(_COMBINERS))
        ):
            summary = _summary(bytes(metadata.verdict))
            self._summaries[scorer].add((summary.configuration, summary.engine))
            for conclusion in summary.conclusions:
                check = f"{scorer}.{conclusion.member}" if conclusion.member else scorer
                seen[check] = bool(conclusion.member)
                if not conclusion.member and logged.value != _VERDICT_VALUES.get(conclusion.status):
                    # Someone changed the value after the judge spoke, whether or not a history says so.
                    yield _score(check, logged.value, None, True, None)
                else:
                    fault = Fault.WITHHELD if conclusion.withheld else None
                    yield Score(check, conclusion.score, conclusion.status, fault, edited)
            return
        fault, reason = score_fault(scorer, logged, activity, sample)
        if isinstance(logged.value, dict) and logged.value:
            for key, value in logged.value.items():
                seen[f"{scorer}.{key}"] = False
                yield _score(f"{scorer}.{key}", value, fault, edited, reason)
        else:
            # A scorer of dicts may give up with a plain value, which is no check of its own.
            if logged.value is not None and fault is not Fault.GRADER_ERROR:
                seen[scorer] = False
            yield _score(scorer, logged.value, fault, edited, reason)

    def checks(self, later: Sequence["ScoreReader"] = ()) -> list[Check]:
        """Every check that was scored, here or in `later` parts of the log, and each scorer that scored nothing."""
        for other in later:
            for scorer, names in other._seen.items():
                self._seen[scorer] |= names
                self._summaries[scorer] |= other._summaries[scorer]
            for scorer, called in other._models.items():
                self._models[scorer] |= called
        release = f"inspect_ai {self._header.eval.packages.get('inspect_ai', 'of unknown release')}"
        checks = []
        listed = {spec.score_name or spec.name for spec in self._header.eval.scorers or ()}
        scored = [scorer for scorer in self._seen if scorer not in listed]
        declared = {name if name in self._seen else _scored_as(name, scored): c for name, c in self._declared.items()}
        for scorer in {**declared, **self._seen}:
            stock = (declared.get(scorer) or _configuration(scorer, None), release)
            graders = self._summaries[scorer] or {stock}
            configurations, engines = (tuple(sorted(set(column))) for column in zip(*graders, strict=True))
            models = tuple(sorted(self._models[scorer]))
            names = self._seen[scorer] or {scorer: False}
            checks += [Check(name, scorer, configurations, models, engines, member) for name, member in names.items()]
        return checks


def _score(check: str, value: Any, fault: Fault | None, edited: bool, reason: str | None) -> Score:
    if isinstance(value, list | dict):
        return Score(check, None, None, fault or Fault.COMPOUND, edited)
    # A boolean becomes a word because True == 1.0, which would let results that differ be shared.
    if isinstance(value, bool):
        value = "true" if value else "false"
    return Score(check, float(value) if isinstance(value, int) else value, None, fault, edited, reason)


def score_fault(
    scorer: str, logged: LoggedScore, activity: Activity | None, sample: Sample
) -> tuple[Fault | None, str | None]:
    """Why a stock scorer's value is no measurement, and the reason by which a policy could still accept it."""
    if logged.history and logged.value != logged.history[0].value:
        return None, None
    metadata = logged.metadata
    reason = logged.reason or (metadata and metadata.unscored_reason)
    # Older releases scored an unreadable grade as incorrect, and only the explanation gives it away.
    if reason in GRADER_REASONS or (logged.explanation or "").startswith(_GRADE_NOT_FOUND):
        return Fault.GRADER_ERROR, None
    if metadata and isinstance(metadata.panel, dict) and metadata.panel.get("failures"):
        return Fault.GRADER_ERROR, None
    failure = activity and grader_failure(activity, sample, scorer.startswith("model_graded_"))
    if failure == GRADER_FAILED:
        return Fault.GRADER_ERROR, None
    if reason and logged.value is not None and reason not in (*MODEL_REASONS, *OPERATOR_REASONS):
        return (Fault.GRADER_ERROR, None) if failure else (Fault.UNKNOWN_REASON, str(reason))
    return (Fault.GRADER_ERROR, GRADER_CUT_OFF) if failure else (None, None)


def _scored_as(name: str, scored: Collection[str]) -> str:
    """The name that a scorer's scores have. R's vitals adds its arguments or its model to that name alone."""
    if name in scored:
        return name
    stem = re.match(r"[\w.]*", name)
    alike = [other for other in scored if stem and re.match(rf"{re.escape(stem[0])}\s*[(\[]", other)]
    return alike[0] if len(alike) == 1 else name


@lru_cache(maxsize=256)
def _summary(stored: bytes) -> "judging.Summary":
    try:
        return judging.summarise(stored)
    except ValueError as error:
        raise VerdictError(f"it holds a verdict that this release cannot read ({error}).") from error


def _configuration(name: str, options: dict[str, Any] | None) -> str:
    given = {key: value for key, value in (options or {}).items() if value is not None}
    return canonical_json({"name": name, "options": redact_settings(given)}).decode()


def _declared_scorers(header: Header) -> dict[str, str]:
    """The configuration of each scorer in the header, under the name that its scores have."""
    declared: dict[str, str] = {}
    specs = header.eval.scorers or []
    recorded = {spec.score_name for spec in specs}
    for spec in specs:
        name, repeat = spec.score_name or spec.name, 0
        while not spec.score_name and (name in declared or name in recorded):
            repeat += 1
            name = f"{spec.name}{repeat}"
        declared[name] = _configuration(spec.name, spec.options)
    if results := header.results:
        for score in [results.scorer] if results.scorer else results.scores:
            name = score.scorer or score.name
            declared.setdefault(name, _configuration(name, score.params))
    return declared
