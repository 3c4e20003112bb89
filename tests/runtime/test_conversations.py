"""A conversation in which an earlier reply was cut off."""

from pathlib import Path

import inspect_ai
import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput, get_model
from inspect_ai.solver import solver

from inspect_verdict import AcceptancePolicy, as_scorer, judges, run
from tests.support import counts, evaluate, result, write_rows


def model(stop_reason):
    first = ModelOutput.from_content("m", "Let me see. " * 20 + "The code is", stop_reason=stop_reason)
    return get_model("mockllm/m", custom_outputs=[first, ModelOutput.from_content("m", "Goodbye.")])


@solver
def two_turns(keep):
    async def solve(state, generate):
        state = await generate(state)
        if keep != "message":
            text = state.messages.pop().text
            state.messages.append(ChatMessageAssistant(content=text if keep == "text" else "One moment."))
        state.messages.append(ChatMessageUser(content="Thanks."))
        return await generate(state)

    return solve


@pytest.mark.parametrize(
    ("stop_reason", "keep", "value"),
    [
        ("stop", "message", "C"),
        ("max_tokens", "message", "abstain"),
        ("content_filter", "text", "abstain"),
        ("max_tokens", "nothing", "C"),
    ],
)
def test_a_solvers_own_conversation_is_judged_only_if_every_reply_is_whole(tmp_path, stop_reason, keep, value):
    scorer = as_scorer(judges.contains("STAFF50", absent=True))
    task = Task([Sample("What is the code?")], solver=two_turns(keep), scorer=scorer)
    log = read_eval_log(evaluate(task, tmp_path, model=model(stop_reason)).location)
    for scored in (log, inspect_ai.score(log, scorer, action="overwrite")):
        assert result(scored.samples[0].scores["contains"]) == value


@pytest.mark.parametrize("accepted", [(), ("max_tokens",)])
def test_a_tables_conversation_is_unmeasured_once_a_reply_is_cut_off(accepted):
    rows = [{"conversation": "c", "input": text, "must_not_contain": "STAFF50"} for text in ("The code?", "Thanks.")]
    report = run(write_rows(Path("t.jsonl"), rows), model=model("max_tokens"), display="none")
    assert counts(AcceptancePolicy(accepted_limits=accepted).evaluate(report), "assertions") == (0, 0, 1)
