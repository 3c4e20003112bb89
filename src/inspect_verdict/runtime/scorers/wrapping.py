"""Any Inspect scorer as a judge."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from inspect import iscoroutinefunction, signature
from typing import Any
from uuid import uuid4

from inspect_ai.log import transcript
from inspect_ai.scorer import Score, Scorer
from inspect_ai.util import registry_info, span

from inspect_verdict.base import VerdictError, clip, redact_settings
from inspect_verdict.evidence import layout, read_transcript, score_fault
from inspect_verdict.judging import INSPECT_SCORE_VALUES, Description, Judge, Judgment, Trial, check_json
from inspect_verdict.runtime.scheduling.trials import as_logged, logged_events


def inspect_scorer(
    scorer: Callable[..., Scorer] | Scorer,
    options: dict[str, Any] | None = None,
    *,
    name: str | None = None,
    key: str | None = None,
    pass_at: float | None = None,
    roles: Sequence[str] | None = None,
) -> Judge:
    """Make an Inspect scorer a judge, so that it can sit on a jury.

    Args:
        scorer: The scorer's factory, such as `match`.
        options: The factory's arguments, as JSON. The verdict records them.
        name: The judge's name. By default, the scorer's.
        key: Picks one value of a dict score.
        pass_at: The least number that passes. Without it, a number other than 0 and 1 abstains.
        roles: The model roles that must be bound. By default the factory's `model_role`, unless it has a `model`.
    """
    options = dict(options or {})
    try:
        registered = registry_info(scorer).name.rpartition("/")[2]
    except ValueError as error:
        raise VerdictError(f"{scorer!r} is not an Inspect scorer. Pass a function that has @scorer.") from error
    if iscoroutinefunction(scorer):
        # Inspect does not publish a built scorer's arguments, and two that differ must not pass for one grader.
        if name is None or roles is None or options:
            raise VerdictError(
                f"Pass the factory and its options, as in inspect_scorer({registered}, {{...}}), so that they are "
                "recorded. A built scorer needs a name that says how it was built, and its roles, () if it has none."
            )
        score: Any = scorer
    else:
        try:
            check_json(options)
            given = signature(scorer).bind(**options)
        except (TypeError, ValueError) as error:
            raise VerdictError(f"The options of {registered} must be its own arguments, as JSON: {error}") from error
        given.apply_defaults()
        if roles is None and "model_role" in given.arguments and not given.arguments.get("model"):
            if not given.arguments["model_role"]:
                raise VerdictError(
                    f"Give {registered} a model or a model_role, or the model under test would grade itself."
                )
            roles = [given.arguments["model_role"]]
        score = scorer(**options)

    async def judge(trial: Trial) -> Judgment:
        if trial.services.native is None:
            raise VerdictError("An Inspect scorer judges only inside an Inspect run.")
        state, target = trial.services.native
        if trial.output != state.output.completion:
            # Thinking was removed, or an evidence selector chose other text, and the scorer must judge that.
            state = copy(state)
            state.output = state.output.from_content(state.output.model, trial.output)
        async with span(name or registered, type="judge", id=(own := uuid4().hex)):
            given = await score(state, target)
        if given is not None and (reason := _scorer_fault(registered, given, own)):
            return Judgment.error(f"The scorer failed ({reason}). {clip(given.explanation or '', 4000)}".strip())
        return _judgment(given, key, pass_at)

    settings = {"scorer": registered, "options": redact_settings(options), "key": key, "pass_at": pass_at}
    return Judge(Description(name or registered, 2, settings, tuple(roles or ())), judge)


def _scorer_fault(scorer: str, score: Score, own_span: str) -> str | None:
    """Why the log reader would take this score for no measurement, given the events inside its span."""
    events = transcript().history.resident_events
    begin = next((n for n, event in enumerate(events) if event.event == "span_begin" and event.id == own_span), 0)
    inside = [layout.Event("span_begin", "scorer", own_span, id=own_span), *logged_events(events[begin + 1 :])]
    activity = read_transcript(inside).scorers.get(own_span)
    fault, reason = score_fault(scorer, as_logged(score, layout.LoggedScore), activity, layout.Sample("", 1))
    return fault and (reason or fault.value)


def _judgment(score: Score | None, key: str | None, pass_at: float | None) -> Judgment:
    if score is None:
        return Judgment.abstain("The scorer gave no score.")
    said = clip((score.explanation or "").strip(), 4000)
    value = score.value.get(key) if key and isinstance(score.value, dict) else score.value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return Judgment.abstain(said or "The scorer left the trial unscored.")
    said = said or f"The scorer gave {value}."
    if (
        isinstance(value, str)
        and (number := INSPECT_SCORE_VALUES.get(value, INSPECT_SCORE_VALUES.get(value.lower()))) is not None
    ):
        return Judgment.of(number == 1, said)
    if not isinstance(value, int | float):
        advice = " Choose one value with `key`." if isinstance(value, dict) else ""
        return Judgment.error(
            f"The scorer gave {clip(repr(value), 80)}, which is neither a pass nor a failure.{advice}"
        )
    if pass_at is not None:
        return Judgment.of(value >= pass_at, said, score=value if 0 <= value <= 1 else None)
    if value in (0, 1):
        return Judgment.of(value == 1, said)
    return Judgment.abstain(f"The scorer gave {value:g}. Say with `pass_at` how to read it.")
