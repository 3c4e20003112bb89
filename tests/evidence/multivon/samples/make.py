"""Write the sample reports with whichever multivon-eval is installed. The models are plain functions.

uv run --no-project --with multivon-eval==0.17.0 python make.py
uv run --no-project --with multivon-eval==0.20.0 python make.py
"""

import itertools
import json
from pathlib import Path

import multivon_eval as mv
from multivon_eval.evaluators.base import Evaluator

RELEASE = mv.__version__.rpartition(".")[0]
MODERN = RELEASE != "0.17"
FOLDER = Path(__file__).parent / RELEASE
CAPITALS = {"France": "Paris", "Peru": "Lima", "Kenya": "Nairobi", "Japan": "Tokyo"}


class Outage(Evaluator):
    """Its judge is away for the first `failures` calls about Peru."""

    name = "polite"

    def __init__(self, failures):
        super().__init__()
        self._calls = itertools.count()
        self._failures = failures

    def evaluate(self, case, output):
        if case.input == "Peru" and next(self._calls) < self._failures:
            raise mv.JudgeUnavailable("the judge is away")
        return self._result(1.0, "fine")


def suite(*evaluators, countries=CAPITALS, unknown=()):
    made = mv.EvalSuite("capitals", model_id="atlas")
    for country in countries:
        identity = {"case_id": country.lower(), "source_id": f"page-{len(country)}"} if MODERN else {}
        answer = None if country in unknown else CAPITALS[country]
        tags = ["south"] if country in ("Peru", "Kenya") else []
        made.add_cases([mv.EvalCase(input=country, expected_output=answer, tags=tags, **identity)])
    return made.add_evaluators(mv.ExactMatch(), *evaluators)


def atlas(**scripts):
    """Right, unless a country's script gives its next answer or an error to raise."""
    pending = {country: iter(script) for country, script in scripts.items()}

    def answer(country):
        reply = next(pending.get(country, iter(())), CAPITALS[country])
        if isinstance(reply, Exception):
            raise reply
        return reply

    return answer


def save(name, report):
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.json").write_text(json.dumps(json.loads(report.to_json()), separators=(",", ":")) + "\n")
    return report


def run(name, made, model, **options):
    return save(name, made.run(model, verbose=False, workers=1, **options))


run("right", suite(), atlas())
run("wrong", suite(countries=reversed(CAPITALS)), atlas(Peru=["Cusco"]))
run("gaps", suite(Outage(1), unknown=["Japan"]), atlas(Kenya=[RuntimeError("no route")]))
flaky = run("flaky", suite(countries=["France", "Peru"]), atlas(Peru=["Lima", "Cusco", "Lima"]), runs=3)
retry = mv.JudgeRetry(max_attempts=2, base_backoff=0.0)
run("retried", suite(Outage(1), countries=["France", "Peru"]), atlas(), judge_retry=retry)
if MODERN:
    from multivon_eval.trials import regrade

    save("regraded", regrade(flaky, suite(countries=[])))
    twins = mv.EvalSuite("capitals").add_cases([mv.EvalCase(input="Peru", expected_output="Lima")] * 2)
    run("twins", twins.add_evaluators(mv.Contains(["L"]), mv.Contains(["Lima"])), atlas(Peru=["Lima", "La Paz"]))
    policy = mv.AcceptancePolicy(
        (mv.CheckRequirement("exact_match", min_pass_rate=0.75),),
        (mv.SliceRequirement("south", min_cases=2, min_pass_rate=0.5),),
        min_cases=4,
        min_source_groups=3,
    )
    (FOLDER.parent / "policy.json").write_text(json.dumps(policy.to_dict(), indent=2) + "\n")
