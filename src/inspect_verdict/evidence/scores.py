"""A log's scores as facts, and the checks and graders behind them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from inspect_verdict.base.canonical import canonical_json
from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import redact_settings
from inspect_verdict.evidence.layout import Event, Header, LoggedScore, Sample, decode
from inspect_verdict.evidence.records import Check, Fault, GraderModel, Score
from inspect_verdict.judging.judgment import Status
from inspect_verdict.judging.stored import Summary, summarise

_GRADER_FAILURES = ("grader_failed", "scoring_failed", "grade_parse_failure")
_GRADE_NOT_FOUND = "Grade not found in model output"
_OPERATOR_REASONS = ("excluded", "zeroed")
_VERDICT_VALUES = {Status.PASS: "C", Status.FAIL: "I"}
# These change how a request travels, not what the grader answers.
_TRANSPORT = frozenset(
    {"max_connections", "adaptive_connections", "max_retries", "timeout", "attempt_timeout", "stream_idle_timeout"}
    | {"batch", "cache", "cache_prompt"}
)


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

    def read(self, sample: Sample, events: Sequence[Event]) -> tuple[Score, ...]:
        for scorer, event in _grader_calls(events):
            self._models[scorer].add(_grader_model(str(event.model), bytes(event.config)))
        return tuple(score for scorer, logged in self.logged(sample).items() for score in self._scores(scorer, logged))

    def _scores(self, scorer: str, logged: LoggedScore) -> Iterator[Score]:
        seen = self._seen[scorer]
        edited = bool(logged.history) or logged.reason in _OPERATOR_REASONS
        if logged.metadata and logged.metadata.verdict:
            summary = _summary(bytes(logged.metadata.verdict))
            self._summaries[scorer].add((summary.configuration, summary.engine))
            for conclusion in summary.conclusions:
                check = f"{scorer}.{conclusion.member}" if conclusion.member else scorer
                seen[check] = bool(conclusion.member)
                if not conclusion.member and logged.value != _VERDICT_VALUES.get(conclusion.status):
                    # Someone changed the value after the judge spoke, whether or not a history says so.
                    yield _score(check, logged.value, None, True)
                else:
                    fault = Fault.WITHHELD if conclusion.withheld else None
                    yield Score(check, conclusion.score, conclusion.status, fault, edited)
            return
        fault = Fault.GRADER_ERROR if _grader_failed(logged) else None
        if isinstance(logged.value, dict) and logged.value:
            for key, value in logged.value.items():
                seen[f"{scorer}.{key}"] = False
                yield _score(f"{scorer}.{key}", value, fault, edited)
        else:
            if logged.value is not None:
                seen[scorer] = False
            yield _score(scorer, logged.value, fault, edited)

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
        for scorer in {**self._declared, **self._seen}:
            stock = (self._declared.get(scorer) or _configuration(scorer, None), release)
            graders = self._summaries[scorer] or {stock}
            configurations, engines = (tuple(sorted(set(column))) for column in zip(*graders, strict=True))
            models = tuple(sorted(self._models[scorer]))
            names = self._seen[scorer] or {scorer: False}
            checks += [Check(name, scorer, configurations, models, engines, member) for name, member in names.items()]
        return checks


def _score(check: str, value: Any, fault: Fault | None, edited: bool) -> Score:
    if isinstance(value, list | dict):
        return Score(check, None, None, fault or Fault.COMPOUND, edited)
    # A boolean becomes a word because True == 1.0, which would let results that differ be shared.
    if isinstance(value, bool):
        value = "true" if value else "false"
    return Score(check, float(value) if isinstance(value, int) else value, None, fault, edited)


def _grader_failed(logged: LoggedScore) -> bool:
    reason = logged.reason or (logged.metadata and logged.metadata.unscored_reason)
    # Older releases scored an unreadable grade as incorrect, and only the explanation gives it away.
    failed = reason in _GRADER_FAILURES or (logged.explanation or "").startswith(_GRADE_NOT_FOUND)
    return failed and not (logged.history and logged.value != logged.history[0].value)


@lru_cache(maxsize=256)
def _summary(stored: bytes) -> Summary:
    try:
        return summarise(stored)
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


def _grader_calls(events: Sequence[Event]) -> Iterator[tuple[str, Event]]:
    """The model calls inside each scorer's span or, in releases before spans, between its steps."""
    spans: dict[str, str] = {}
    step: str | None = None
    for event in events:
        if event.event == "span_begin":
            if scorer := spans.get(event.parent_id) or (event.type == "scorer" and event.name):
                spans[event.id] = scorer
        elif event.event == "model":
            if scorer := spans.get(event.span_id) or step:
                yield scorer, event
        elif event.event == "step" and event.type == "scorer":
            step = event.name if event.action == "begin" else None


@lru_cache(maxsize=256)
def _grader_model(name: str, config: bytes) -> GraderModel:
    settings = decode(config, dict[str, Any]) if config else {}
    kept = {key: value for key, value in settings.items() if key not in _TRANSPORT and value is not None}
    return GraderModel(name, canonical_json(redact_settings(kept)).decode())
