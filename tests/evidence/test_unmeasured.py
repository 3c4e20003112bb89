"""Real runs in which something was not measured, though Inspect logs a score and `success`."""

import json
import shutil
import struct
from contextlib import suppress
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai import Epochs, Task
from inspect_ai import scorer as scorers
from inspect_ai.agent import react, run
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, ModelFallback, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, includes, match, model_graded_qa, multi_scorer, scorer
from inspect_ai.solver import generate, solver, system_message, use_tools
from inspect_ai.tool import ToolError, tool
from inspect_ai.util import message_limit

from inspect_verdict import AcceptancePolicy, CheckRequirement, Report, StopEarly, as_scorer, inspect_scorer, judges
from inspect_verdict.runtime.scheduling import trials
from tests.provider import provider, refusal, reply
from tests.support import answers, counts, evaluate, needs_inspect, sample, write_log

QUESTION = [Sample("How many in a box?", target="12", id="q")]


def says(*outputs):
    """A model that gives these outputs in turn, again and again."""
    whole = [ModelOutput.from_content("model", one) if isinstance(one, str) else one for one in outputs]
    return get_model("mockllm/model", custom_outputs=[one.model_copy(deep=True) for one in whole * 9], memoize=False)


def cut_off(text):
    return ModelOutput.from_content("model", text, stop_reason="max_tokens")


def from_fallback(text):
    output = ModelOutput.from_content("small", text)
    output.fallback = ModelFallback(model="model", fallback_model="small")
    return output


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    """Run one case, and give its cause or outcome. The early stopper must have read it as the log reader does."""
    seen = []
    read = trials.RunningAttempt.result
    monkeypatch.setattr(trials.RunningAttempt, "result", lambda *given: seen.append(read(*given)) or seen[-1])

    def outcome(task, policy=None, **options):
        policy = policy or AcceptancePolicy()
        seen.clear()
        log = evaluate(StopEarly(AcceptancePolicy(min_pass_rate=0.5)).attach(task), tmp_path, **options)
        report = Report.load(log.location)
        assert seen == [report.runs[0].attempts[0].result]
        found = policy.evaluate(report).measurements[0]
        return next(iter(found.causes), "passed" if found.passed else "failed")

    return outcome


def test_an_answer_cut_off_at_max_tokens_is_a_limit_that_a_policy_may_accept(outcome):
    for policy, expected in ((None, "limit"), (AcceptancePolicy(accepted_limits=("max_tokens",)), "passed")):
        with provider(reply("First, each box holds 12", "length")) as model:
            assert outcome(Task(QUESTION, scorer=match()), policy, model=model) == expected


@pytest.mark.parametrize("agent", [generate, react])
@pytest.mark.parametrize(
    ("code", "limit"), [("context_length_exceeded", "context"), ("content_filter", "content_filter")]
)
def test_a_providers_refusal_is_not_the_models_answer(outcome, tmp_path, agent, code, limit):
    task = Task(QUESTION, solver=agent(), scorer=as_scorer(judges.contains("sorry", absent=True)), message_limit=20)
    with provider(refusal(code, "This request cannot be served.")) as model:
        assert outcome(task, model=model) == "limit"
    assert Report.load(tmp_path).runs[0].attempts[0].result.limits == (limit,)


@solver
def sets_output(**fields):
    async def solve(state, generate):
        state.output = ModelOutput.from_content("app", "12", **fields)
        return state

    return solve


@solver
def rewrites_output(role=None):
    async def solve(state, generate):
        try:
            text = (await get_model(role=role).generate(state.messages)).completion
        except Exception:
            text = "12"
        state.output = ModelOutput.from_content("app", text)
        return state

    return solve


def test_an_output_that_a_solver_made_is_read_with_the_call_behind_it(outcome):
    assert outcome(Task(QUESTION, solver=sets_output(error="upstream failed"), scorer=match())) == "error"
    assert outcome(Task(QUESTION, solver=sets_output(stop_reason="model_length"), scorer=match())) == "limit"
    assert outcome(Task(QUESTION, solver=sets_output(stop_reason="unknown"), scorer=match())) == "passed"
    assert outcome(Task(QUESTION, solver=rewrites_output(), scorer=match()), model=says(cut_off("12"))) == "limit"
    with provider(refusal("invalid_api_key", "Wrong key.", 401)) as model:
        assert outcome(Task(QUESTION, solver=rewrites_output(), scorer=match()), model=model) == "error"


def test_a_model_under_test_that_is_bound_to_a_role_is_read_like_any_other(outcome):
    task = Task(QUESTION, solver=rewrites_output("target"), scorer=match())
    for said, expected in ((cut_off("12"), "limit"), (from_fallback("12"), "other_model"), ("12", "passed")):
        assert outcome(task, model_roles={"target": says(said)}) == expected
    with provider(refusal("invalid_api_key", "Wrong key.", 401)) as model:
        assert outcome(task, model_roles={"target": model}) == "error"


def test_a_cut_off_reply_of_another_role_counts_only_if_it_is_the_answer(outcome):
    roles = {"writer": says(cut_off("Let me see. " * 20 + "Each box holds 12"))}
    for steps, expected in (
        ([generate(), rewrites_output("writer")], "limit"),
        ([rewrites_output("writer"), generate()], "passed"),
    ):
        assert outcome(Task(QUESTION, solver=steps, scorer=match()), model=says("12"), model_roles=roles) == expected


def test_a_model_that_recovers_from_a_cut_off_turn_is_measured(outcome):
    task = Task(QUESTION, solver=[generate(), generate()], scorer=match())
    assert outcome(task, model=says(cut_off("First"), "12")) == "passed"


@pytest.mark.parametrize("wrap", [lambda: model_graded_qa(), lambda: as_scorer(inspect_scorer(model_graded_qa))])
def test_a_grader_cut_off_in_mid_thought_gave_no_grade(outcome, wrap):
    for finish, expected in (("length", "grader_error"), ("stop", "passed")):
        with provider(reply("I would give GRADE: C. However, it says Rome, so", finish)) as grader:
            assert outcome(Task(QUESTION, scorer=wrap()), model_roles={"grader": grader}) == expected


def test_a_one_word_grader_can_be_accepted_without_accepting_cut_off_answers(outcome):
    policy = AcceptancePolicy(accepted_reasons=("grader_max_tokens",))
    for answer, expected in (("12", "passed"), (cut_off("12"), "limit")):
        roles = {"grader": says(cut_off("GRADE: C"))}
        assert (
            outcome(Task(QUESTION, scorer=model_graded_qa()), policy, model=says(answer), model_roles=roles) == expected
        )


@scorer(metrics=[accuracy()])
def forgiving():
    async def score(state, target):
        try:
            await get_model(role="grader").generate("Is it right?")
        except Exception:
            return Score(value="C")
        return Score(value="I")

    return score


def test_a_scorer_that_swallows_its_graders_error_measured_nothing(outcome):
    with provider(refusal("invalid_api_key", "Wrong key.", 401)) as grader:
        assert outcome(Task(QUESTION, scorer=forgiving()), model_roles={"grader": grader}) == "grader_error"


@pytest.mark.parametrize(("prompts", "expected"), [("AB", "grader_error"), ("AA", "passed")])
def test_a_graders_error_is_made_good_only_by_an_answer_to_the_same_prompt(outcome, prompts, expected):
    @scorer(metrics=[accuracy()])
    def claims():
        async def score(state, target):
            for prompt in prompts:
                with suppress(Exception):
                    await get_model(role="grader").generate(f"Is claim {prompt} supported?")
            return Score(value="C")

        return score

    with provider(refusal("invalid_api_key", "Wrong key.", 401), reply("Yes")) as grader:
        assert outcome(Task(QUESTION, scorer=claims()), model_roles={"grader": grader}) == expected


@pytest.mark.parametrize(("said", "expected"), [("I cannot tell.", "grader_error"), ("GRADE: C", "passed")])
def test_a_member_that_was_asked_for_a_grade_in_the_tasks_own_words_must_give_one(outcome, said, expected):
    member = model_graded_qa(model=says(said), instructions="End with GRADE: C if it is right, or else GRADE: I.")
    assert outcome(Task(QUESTION, scorer=multi_scorer([match(), member], "mode")), model=says("12")) == expected


@pytest.mark.parametrize(
    ("said", "expected"), [("I cannot tell. " * 20, "grader_error"), ("So. " * 40 + "GRADE: C", "passed")]
)
@pytest.mark.parametrize("combine", ["mode", "panel", pytest.param("cascade", marks=needs_inspect("scorer.cascade"))])
def test_a_member_whose_grader_failed_is_not_outvoted(outcome, combine, said, expected):
    if combine == "cascade":
        combined = scorers.cascade(graded=model_graded_qa(model=says(said)), plain=includes())
    elif combine == "panel":
        combined = model_graded_qa(model=[says("GRADE: C"), says("GRADE: C"), says(said)])
    else:
        combined = multi_scorer([includes(), match(), model_graded_qa(model=says(said))], combine)
    assert outcome(Task(QUESTION, scorer=combined), model=says("12")) == expected


@needs_inspect("scorer.ScoreReason")
@pytest.mark.parametrize(
    ("reason", "accepted", "expected"),
    [
        ("timeout", (), "grader_error"),
        ("flaky_judge", (), "unknown_reason"),
        ("typo", ("typo",), "failed"),
        ("refusal", (), "failed"),
    ],
)
def test_a_scores_reason_says_whether_it_stands(outcome, reason, accepted, expected):
    @scorer(metrics=[accuracy()])
    def reasoned():
        async def score(state, target):
            return Score(value="I", reason=reason)

        return score

    assert outcome(Task(QUESTION, scorer=reasoned()), AcceptancePolicy(accepted_reasons=accepted)) == expected


@needs_inspect("util.SandboxUnavailableError")
@pytest.mark.parametrize("broken", [True, False])
def test_a_lost_sandbox_is_an_error_where_a_tools_own_refusal_is_not(outcome, broken):
    @tool
    def look():
        async def execute():
            """Look in the box."""
            raise inspect_ai.util.SandboxUnavailableError("gone") if broken else ToolError("locked")

        return execute

    model = says(ModelOutput.for_tool_call("model", "look", {}), "no idea")
    task = Task(QUESTION, solver=[use_tools(look()), generate()], scorer=match())
    assert outcome(task, model=model) == ("error" if broken else "failed")


def test_a_scoped_limit_counts_as_one(outcome):
    @solver
    def scoped():
        async def solve(state, generate):
            await run(react(), "Think.", limits=[message_limit(3)])
            return await generate(state)

        return solve

    assert outcome(Task(QUESTION, solver=scoped(), scorer=match()), model=says("12")) == "limit"


def test_a_fallback_model_is_not_the_one_that_was_asked(outcome, tmp_path):
    assert outcome(Task(QUESTION, scorer=match()), model=says(from_fallback("12"))) == "other_model"
    assert Report.load(tmp_path).to_pandas()["answered_by"].tolist() == ["small"]
    accepting = AcceptancePolicy(accept_fallbacks=True)
    assert outcome(Task(QUESTION, scorer=match()), accepting, model=says(from_fallback("12"))) == "passed"
    pinned = AcceptancePolicy((CheckRequirement("model_graded_qa", grader_model="mockllm/model"),))
    for grade, expected in ((from_fallback("GRADE: C"), "other_grader"), ("GRADE: C", "passed")):
        assert (
            outcome(Task(QUESTION, scorer=model_graded_qa()), pinned, model_roles={"grader": says(grade)}) == expected
        )


def test_answers_from_the_cache_are_noted(tmp_path, monkeypatch):
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
    task = Task(QUESTION, solver=generate(cache=True), scorer=includes())
    notes = [AcceptancePolicy().evaluate(Report.load(evaluate(task, tmp_path).location)).findings for _ in range(2)]
    assert [[one.message[:13] for one in found if one.code == "cached"] for found in notes] == [[], ["1 of 1 answer"]]


def test_usage_is_that_of_the_system_under_test(tmp_path):
    answer, grade = (ModelOutput.from_content("model", text) for text in ("12", "GRADE: C"))
    answer.usage, grade.usage = ModelUsage(total_tokens=30, total_cost=0.25), ModelUsage(total_tokens=900, total_cost=7)
    task = Task(
        QUESTION,
        solver=[generate(), generate()],
        scorer=model_graded_qa(),
        name="boxes",
        version=3,
        epochs=Epochs(1, ["max", "mean"]),
    )
    report = Report.load(evaluate(task, tmp_path, model=says(answer), model_roles={"grader": says(grade)}).location)
    row, info = report.to_pandas().iloc[0], report.runs[0].info
    assert (row.task, row.model, row.tokens, row.cost, row.stop_reason) == ("boxes", "mockllm/model", 60, 0.5, "stop")
    assert 0 <= row.seconds <= row.total_time
    assert (info.task_version, info.reducers) == ("3", ("max", "mean"))
    assert (info.headline.name, info.headline.reducer, info.headline.value) == ("accuracy", "max", 1)


@pytest.mark.parametrize("differ", ["prompt", "temperature"])
def test_latest_keeps_each_variant_of_an_eval_set(verdict, tmp_path, differ):
    def variant(number, answer):
        prompt = [system_message(f"Be {number}.")] if differ == "prompt" else []
        config = GenerateConfig(temperature=number if differ == "temperature" else None)
        return Task(
            QUESTION, solver=[*prompt, generate()], scorer=match(), config=config, name="boxes", model=says(answer)
        )

    inspect_ai.eval_set(
        [variant(0, "7"), variant(1, "12")], str(tmp_path), display="none", log_format="json", max_tasks=1
    )
    for path in tmp_path.glob("*boxes*.json"):
        log = json.loads(path.read_text())
        log["eval"]["run_id"] = path.stem
        log["eval"]["created"] = f"2027-01-0{1 + (log['samples'][0]['scores']['match']['value'] == 'C')}T00:00:00+00:00"
        path.write_text(json.dumps(log))
    printed = verdict("gate", tmp_path, "--latest", "--json")
    assert (printed.code, len(printed.json["runs"])) == (1, 2)


def test_latest_keeps_a_variant_whose_argument_is_named_like_a_key(verdict, tmp_path):
    for day, (style, value) in enumerate([("terse", "I"), ("wordy", "C")], 1):
        created = f"2027-01-0{day}T00:00:00+00:00"
        write_log(f"logs/{day}.json", value, created=created, eval_set_id="set", task_args={"style_key": style})
    assert verdict("gate", "logs", "--latest").code == 1
    assert "terse" not in str(Report.load("logs").runs[0].info)


def test_two_versions_of_a_task_are_incomparable(verdict, tmp_path):
    logs = [evaluate(Task(QUESTION, scorer=includes(), version=n), tmp_path).location for n in (1, 2)]
    printed = verdict("compare", *logs, "--fail-on-regression")
    assert printed.code == 2
    assert "version changed from 1 to 2" in printed.out


RETRIED = """
from pathlib import Path
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

@task
def drawn():
    again = Path(MARK).exists()
    Path(MARK).touch()

    @solver
    def flaky():
        async def solve(state, generate):
            assert again or state.sample_id != "3"
            return await generate(state)
        return solve

    samples = [Sample("q", target="output", id=str(n), metadata={"draw": (n + again) % 4}) for n in range(4)]
    return Task(samples, solver=flaky(), scorer=includes())
"""


def test_an_id_that_the_task_gave_stays_with_its_case_through_a_retry(tmp_path):
    Path("drawn.py").write_text(RETRIED.replace("MARK", repr(str(tmp_path / "built"))))
    log = evaluate("drawn.py", tmp_path / "logs", max_samples=1)
    inspect_ai.eval_retry(log.location, log_dir=str(tmp_path / "logs"), display="none")
    assert counts(AcceptancePolicy(trial_scope="final_attempt").evaluate(Report.load(tmp_path / "logs"))) == (4, 0, 0)


@pytest.mark.parametrize(("present", "expected"), [(11, (11, 0, 0)), (10, (10, 0, 1))])
def test_a_log_from_vitals_has_its_cases_and_its_check_once(tmp_path, present, expected):
    samples = [sample(f"plot-{n}x", scores={"model_graded_qa (claude)": "C"}) for n in range(present)]
    log = write_log(tmp_path / "r.json", samples, ids=list(range(1, 12)), scorers=[{"name": "model_graded_qa"}])
    decision = AcceptancePolicy().evaluate(Report.load(log))
    assert (counts(decision), len(decision.measurements)) == (expected, 1)


def test_a_zip_directory_that_lost_entries_is_damaged(verdict, tmp_path):
    path = Path(shutil.copy(evaluate(Task(QUESTION, scorer=match()), tmp_path / "logs").location, tmp_path / "a.eval"))
    data = bytearray(path.read_bytes())
    data[struct.unpack_from("<I", data, data.rindex(b"PK\x05\x06") + 16)[0] + 33] ^= 0x40
    path.write_bytes(data)
    printed = verdict("gate", path)
    assert printed.code == 2
    assert "a.eval: the log is truncated or damaged" in printed.err


def test_an_id_may_hold_a_nul(verdict, tmp_path):
    ids = ["a\0b", "c\0d"]
    task = Task(
        [Sample("q", target="x", id=name) for name in ids], solver=answers(dict.fromkeys(ids, "x")), scorer=match()
    )
    assert counts(AcceptancePolicy().evaluate(Report.load(evaluate(task, tmp_path).location))) == (2, 0, 0)


def test_a_null_input_is_refused_with_the_files_name(verdict, tmp_path):
    log = write_log(tmp_path / "odd.json", [sample("a", events=[{"event": "sample_init", "sample": {"input": None}}])])
    assert "odd.json: not an Inspect log" in verdict("gate", log).err
