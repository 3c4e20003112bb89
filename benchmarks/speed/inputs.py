"""Inputs of any size. A log is one real Inspect trial, repeated with other ids, questions and scores."""

import json
import random
import tempfile
import zipfile
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import zstandard

ZSTANDARD = 93
CASE, QUESTION, ANSWER, TOPIC = "CASE-MARK", "QUESTION-MARK", "ANSWER-MARK", "TOPIC-MARK"


def rows(path: Path, size: int) -> None:
    """Short questions as JSONL, on size / 5 documents and 20 topics."""
    with path.open("w") as file:
        for n in range(size):
            row = {"id": f"q{n}", "question": f"What is {n} + {n % 97}?", "answer": str(n + n % 97)}
            file.write(json.dumps(row | {"document": f"d{n // 5}", "topic": f"t{n % 20}"}) + "\n")


@cache
def _template(turns: int, scorers: int, seats: int) -> dict[str, str]:
    """The members of a one-trial log, with marks where trials differ."""
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import Score, accuracy, scorer
    from inspect_ai.solver import solver

    words = random.Random(0)

    @solver
    def talk() -> Any:
        async def solve(state: Any, generate: Any) -> Any:
            for _ in range(turns - 1):
                state = await generate(state)
                state.messages.append(
                    ChatMessageUser(content=" ".join(f"{words.getrandbits(20):x}" for _ in range(2500)))
                )
            return await generate(state)

        return solve

    @scorer(metrics=[accuracy()], name="match")
    def graded() -> Any:
        async def score(state: Any, target: Any) -> Score:
            return Score(value="C", answer=state.output.completion, explanation=state.output.completion)

        return score

    def output() -> ModelOutput:
        reply = ModelOutput.from_content("model", f"The answer is {ANSWER}")
        reply.usage = ModelUsage(input_tokens=10, output_tokens=5, total_tokens=15)
        return reply

    sample = Sample(QUESTION, target=ANSWER, id=CASE, metadata={"topic": TOPIC})
    task = inspect_ai.Task(
        [sample], solver=talk(), scorer=[_jury(seats)] if seats else [graded() for _ in range(scorers)]
    )
    model = get_model("mockllm/model", custom_outputs=(output() for _ in range(turns)))
    with tempfile.TemporaryDirectory() as folder:
        log = inspect_ai.eval(task, model=model, log_dir=folder, display="none")[0]
        assert log.status == "success", log.error
        with zipfile.ZipFile(log.location) as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}


def _jury(seats: int) -> Any:
    from inspect_verdict.judges import contains
    from inspect_verdict.judging.jury import Panel, Seat
    from inspect_verdict.runtime.scorers.adapter import as_scorer

    return as_scorer(Panel([Seat(contains(), f"seat{n}") for n in range(seats)], name="match"))


def log(
    path: Path,
    size: int,
    *,
    task: str = "task",
    seed: int = 0,
    turns: int = 1,
    scorers: int = 1,
    seats: int = 0,
    spec: Any = (),
) -> None:
    """A `.eval` or `.json` log in which nine trials in ten pass. Logs of different seeds have the same cases."""
    template = _template(turns, scorers, seats)
    trial = template[f"samples/{CASE}_epoch_1.json"]
    uuid = json.loads(trial)["uuid"]
    header = json.loads(template["header.json"])
    ids = [f"q{n}" for n in range(size)]
    header["eval"] |= {
        "task": task,
        "eval_id": f"eval-{task}{seed}",
        "task_id": f"{task}{seed}",
        "run_id": f"run{seed}",
    }
    header["eval"].update(spec)
    header["eval"]["dataset"] |= {"samples": size, "sample_ids": ids}
    header["total_samples"] = header["results"]["total_samples"] = header["results"]["completed_samples"] = size

    def filled(text: str) -> Any:
        luck = random.Random(seed)
        for n, name in enumerate(ids):
            marks = {CASE: name, QUESTION: f"What is {n} + {n % 97}?", ANSWER: str(n + n % 97), TOPIC: f"t{n % 20}"}
            marks[uuid] = f"{seed:08}{n:014}"
            if luck.random() < 0.1 and not seats:
                marks['"value":"C"'] = '"value":"I"'
            result = text
            for mark, value in marks.items():
                result = result.replace(mark, value)
            yield result

    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".json":
        with path.open("w") as file:
            file.write(json.dumps(header, indent=2)[:-1] + ', "samples": [')
            file.writelines(("," if n else "") + text for n, text in enumerate(filled(trial)))
            file.write("]}")
        return
    summary = json.dumps(json.loads(template["summaries.json"])[0], separators=(",", ":"))
    # Importing Inspect taught zipfile to write Zstandard, but with a dozen new threads for every member.
    compressor = zstandard.ZstdCompressor()
    with (
        patch("zipfile._get_compressor", lambda *_: compressor.compressobj()),
        zipfile.ZipFile(path, "w", ZSTANDARD) as archive,
    ):
        for name, text in zip(ids, filled(trial), strict=True):
            archive.writestr(f"samples/{name}_epoch_1.json", text)
        archive.writestr("summaries.json", "[" + ",".join(filled(summary)) + "]")
        archive.writestr("header.json", json.dumps(header))
