"""What each cause of a missing measurement means, and what resolves it."""

from typing import NamedTuple

from inspect_verdict.decide.scorecard.outcomes import Cause


class Explanation(NamedTuple):
    label: str
    remedy: str


EXPLANATIONS = {
    Cause.OTHER_CASE: Explanation(
        "not the pinned case", "Run the task from the manifest and split that the policy pins."
    ),
    Cause.OTHER_GRADER: Explanation("not the pinned grader", "Score with the pinned grader, or update the pin."),
    Cause.NOT_RUN: Explanation(
        "not run", "Run every case and epoch, or set allow_subset (--allow-subset) if a subset was meant."
    ),
    Cause.STOPPED: Explanation("skipped by the early stop", "To measure them, run without --stop-early."),
    Cause.CANCELLED: Explanation("cancelled", "Finish the run with `inspect eval-retry`."),
    Cause.INVALIDATED: Explanation(
        "invalidated", "Run them afresh, or set trial_scope to final_attempt (--trial-scope) once they are retried."
    ),
    Cause.LIMIT: Explanation(
        "stopped at a limit", "Raise the limit, or count them as scored with accepted_limits (--accept-limit TYPE)."
    ),
    Cause.OTHER_MODEL: Explanation(
        "answered by a fallback model",
        "Run them without fallback models, or set accept_fallbacks (--accept-fallbacks) if those ship too.",
    ),
    Cause.UNKNOWN_REASON: Explanation(
        "score has an unknown reason",
        "If the reason blames the model and not the scorer, list it in accepted_reasons (--accept-reason).",
    ),
    Cause.NO_OUTPUT: Explanation("no recorded output", "Record their outputs and replay again."),
    Cause.EDITED: Explanation("score edited", "Score them again, or set accept_edits (--accept-edits)."),
    Cause.OVERRULED: Explanation(
        "a label disputes the score",
        "A mean needs a number: edit the score in the log, waive the case, or gate a pass rate with pass_at.",
    ),
    Cause.WITHHELD: Explanation("verdict not relied on", "Review them: the reliance policy withheld these verdicts."),
    Cause.ABSTAINED: Explanation("judge abstained", "`verdict show EVIDENCE --case ID` gives the judge's reason."),
    Cause.GRADED: Explanation(
        "graded score with no threshold",
        "Say how to read it with pass_at (--pass-at), min_mean (--min-mean) or max_mean.",
    ),
    Cause.OUT_OF_SCALE: Explanation("score outside the scale", "Fix the scorer, or correct `scale`."),
    Cause.UNKNOWN_VALUE: Explanation(
        "score is neither pass nor fail", "List its words in pass_values and fail_values; a list cannot be gated."
    ),
    Cause.UNSCORED: Explanation("no score", "Score the log with `inspect score`, or see why the scorer gave none."),
    Cause.ERROR: Explanation("errored", "Fix the error and run again, or allow some with max_error_rate."),
    Cause.GRADER_ERROR: Explanation(
        "grader failed", "`verdict show` says why. Fix that and score again, or allow some with max_error_rate."
    ),
    Cause.EARLIER_ERROR: Explanation(
        "errored before a retry",
        "Allow some with max_error_rate, or set trial_scope to final_attempt (--trial-scope) if retries are safe.",
    ),
}
