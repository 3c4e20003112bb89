"""A short notation for runs, and a text for all that the gate says of them.

Cases are separated by spaces: `C*9 I` is nine passes and a failure. Within a case `/` separates epochs, `>` the
attempts of a trial, and `,` its checks. A case may end in `@TAG`, and an attempt in `$DOLLARS`, `#TOKENS` or
`~SECONDS`. A score is one of Inspect's values, a word of `ENDINGS` or `SCORES`, or one of our judges' `VERDICTS`, as in
`pass` or `fail:0.4`. Endings join with `+`. `skip` is a case or an epoch that was planned and never ran.
"""

import json
import re
import tomllib
from itertools import count, product
from pathlib import Path
from typing import NamedTuple

import msgspec

from inspect_verdict import AcceptancePolicy, Decision, Judgment, Report, Verdict, VerdictError, compare, gate
from inspect_verdict.cases import NO_OUTPUT_KEY, CaseEntry
from inspect_verdict.decide import LiveRun, LoadedPolicy
from inspect_verdict.decide import decide as decide_loaded
from inspect_verdict.judging import VERDICT_KEY, Plan, to_json
from inspect_verdict.stats import seeded_order
from tests.support import sample, write_log

ENDINGS = {
    "error": {"error": "boom"},
    "cancelled": {"error": "CancelledError()"},
    "limit": {"limit": {"type": "token", "limit": 5}},
    "invalid": {"invalidation": {"reason": "bad"}},
    "silent": {"store": {NO_OUTPUT_KEY: True}},
    "fallback": {"output": {"fallback": {"fallback_model": "other"}}},
}
SCORES = {
    "none": None,
    "list": [1, 2],
    "edited": {"value": "C", "history": [{"value": "I"}, {"value": "C"}]},
    "timeout": {"value": "I", "reason": "timeout"},
    "odd": {"value": "I", "reason": "odd"},
}
VERDICTS = {
    "pass": ("C", lambda score: Judgment.of(True, "So.", score=score)),
    "fail": ("I", lambda score: Judgment.of(False, "So.", score=score)),
    "n.a.": (None, lambda _: Judgment.not_applicable("No.")),
    "abstain": (None, lambda _: Judgment.abstain("Unsure.")),
    "broke": (None, lambda _: Judgment.error("Broke.")),
}


def _score(text):
    word, _, grade = text.partition(":")
    if word in VERDICTS:
        value, judgment = VERDICTS[word]
        verdict = Verdict(Plan("judge", not_applicable="It does not apply."), judgment(float(grade) if grade else None))
        return {"value": value, "metadata": {VERDICT_KEY: json.loads(to_json(verdict))}}
    if re.fullmatch(r"-?[\d.]+", text):
        return float(text)
    return "C" if text.partition("+")[0] in ENDINGS else SCORES.get(text, text)


def _attempt(name, epoch, text, tag, checks):
    text, *marks = re.split(r"(?=[$#~])", text)
    used = {mark[0]: float(mark[1:]) for mark in marks}
    scores, words = {}, text.split(",")
    # One word for several keys of a dict score is their scorer's.
    checks = checks if len(words) == len(checks) else [checks[0].partition(".")[0]]
    for check, word in zip(checks, words, strict=True):
        scorer, _, key = check.partition(".")
        scores[scorer] = (
            {"value": {**scores.get(scorer, {}).get("value", {}), key: _score(word)}} if key else _score(word)
        )
    usage = {"total_tokens": int(used.get("#", 0)), "total_cost": used.get("$")}
    fields = {"output": {"completion": f"answer {name}", "usage": usage}, "working_time": used.get("~")}
    for ending in words[0].split("+"):
        fields |= ENDINGS.get(ending, {})
    fields |= {"metadata": {"topic": tag}} if tag else {}
    return sample(name, epoch=epoch, scores=scores, **fields)


def run(cases, checks="match", logged=None, reducer=None, own=False, first=0, **spec):
    """A run, which is written once it is given a path.

    `logged` has the metrics in its log, by name or by `CHECK:NAME`. With `own` they are the task's own functions.
    """

    def write(path):
        samples, ids, numbers, names = [], [], count(first), checks.split()
        for group in cases.split():
            group, _, times = group.partition("*")
            trials, _, tag = group.partition("@")
            for _ in range(int(times or 1)):
                ids.append(name := f"q{next(numbers)}")
                for epoch, trial in enumerate(trials.split("/"), 1):
                    samples += [_attempt(name, epoch, text, tag, names) for text in trial.split(">") if text != "skip"]
        epochs = max((group.count("/") + 1 for group in cases.split()), default=1)
        config = {"epochs": epochs, "epochs_reducer": reducer and [reducer]}
        metrics = [{"name": "mine/figure"}] if own else None
        write_log(path, samples, **{"ids": ids, "config": config, "metrics": metrics, **spec})
        results = []
        for key, value in (logged or {}).items():
            check, _, metric = key.rpartition(":")
            scorer, _, part = (check or names[0]).partition(".")
            entry = {"name": part or scorer, "scorer": scorer, "reducer": reducer}
            results.append(entry | {"metrics": {metric: {"value": value}}})
        path.write_text(json.dumps(json.loads(path.read_text()) | {"results": {"scores": results}}))

    return write


def _evidence(folder, runs):
    for number, one in enumerate(runs if isinstance(runs, list) else [runs]):
        (run(one) if isinstance(one, str) else one)(Path(folder, f"{folder}{number}.json"))
    return folder


def decide(runs, policy="", baseline=None, *, only_compare=False, labels=None, stop_early=False):
    """Gate runs under a policy in TOML, with `;` for line ends. `labels` overrule cases, as in `{"q0": "fail"}`."""
    before, after = baseline and _evidence("old", baseline), _evidence("new", runs)
    settings = tomllib.loads(policy.replace("; ", "\n"))
    if labels:
        rows = "".join(f"{case},answer {case},{label}\n" for case, label in labels.items())
        Path("labels.csv").write_text(f"case,answer,label\n{rows}")
        settings["overrides"] = "labels.csv"
    try:
        rules = AcceptancePolicy.parse(settings, "The policy")
        if stop_early:
            return _stopped(Report.load(after).runs[0], rules, before and Report.load(before))
        return compare(before, after, rules) if only_compare else gate(after, rules, before)
    except VerdictError as error:
        return error


class Stopped(NamedTuple):
    """A run that was played to the stopper: how many `trials` it took, its `note`, and the decision on a stop."""

    trials: int
    note: str
    decision: Decision | None


def _stopped(whole, policy, baseline):
    loaded = LoadedPolicy.load(policy, compared=baseline is not None)
    trials = {(attempt.case_id, attempt.epoch): attempt for attempt in whole.attempts}
    firsts = [trials[name, 1] for name in seeded_order({name for name, _ in trials}, 0)]
    cases = [(CaseEntry(one.case_id, one.digest), one.labels) for one in firsts]
    live = LiveRun(whole.info, cases, 0, loaded, baseline)
    for place, (epoch, first) in enumerate(product(range(1, whole.info.epochs + 1), firsts)):
        if place and live.due and (answer := live.confirm()):
            full = decide_loaded(Report((whole,), {}), loaded, baseline)
            assert answer == full.decision, "The stop is not the full run's decision."
            return Stopped(place, "", decide_loaded(Report((live.run(),), {}), loaded, baseline))
        live.record(place, [trials[first.case_id, epoch].result], whole.info.checks)
    return Stopped(len(trials), live.note, None)


def answer_of(result):
    """The decision, and the codes of the findings that block it."""
    if isinstance(result, VerdictError):
        return "refused"
    if isinstance(result, Stopped):
        return "runs on" if result.decision is None else f"stops to {result.decision.decision}"
    return " ".join([result.decision or "described", *sorted({f.code for f in result.findings if f.kind != "note"})])


def _shown(record, keys):
    def text(value):
        if isinstance(value, list | tuple):
            return f"[{' '.join(map(text, value))}]"
        return f"{value + 0:.4g}" if isinstance(value, float) else str(value)

    return " ".join(
        f"{key}={text(record[key])}"
        for key in keys.split()
        if record.get(key) not in _USUAL.get(key, ())
        if record.get(key) is not None
    )


_COUNTS = "passed failed scored unmeasured not_applicable waived errored paired regressed improved"
_USUAL = {
    **dict.fromkeys(_COUNTS.split(), (0,)),
    "scope": ("all",),
    "check": ("match",),
    "task": ("quiz",),
    "advisory": (False,),
    "causes": ({},),
    "better": ("higher",),
    "reducer": ("mean",),
    "metric": ("mean",),
    "required": (True,),
    "comparable": (True,),
}


def explanation_of(result):
    """Each finding, threshold, measurement and change, one a line."""
    if isinstance(result, VerdictError):
        return [str(result)]
    if isinstance(result, Stopped) and result.decision is None:
        return [result.note]
    if isinstance(result, Stopped):
        figures = (
            _shown(msgspec.to_builtins(one), "check scope value value_interval") for one in result.decision.measurements
        )
        return [*(f"{found.kind} {found.code}: {found.message}" for found in result.decision.findings), *figures]
    document = json.loads(result.to_json())
    lines = [f"{found['kind']} {found['code']}: {found['message']}" for found in document["findings"]]
    for one in document["assessments"]:
        if one["status"] != "met" or (one["bound"] is not None and one["criterion"] not in ("coverage", "paired")):
            lines.append(
                f"{one['status']} {one['criterion']}: {_shown(one, 'task check scope advisory value bound interval')}"
            )
    for one in document.get("measurements", ()):
        keys = f"check scope required {_COUNTS} causes metric reducer better value value_interval"
        keys += " pass_rate interval" * (one["pass_rate"] != one["value"])
        lines.append(f"measured: {_shown(one, keys)}")
    for one in (document.get("comparison") or document).get("checks", ()):
        keys = f"check comparable measure better {_COUNTS} baseline candidate delta interval detectable"
        lines.append(f"changed: {_shown(one, keys)}")
    return [line.rstrip(": ") for line in lines]
