"""Every command through each interface that has it, at a usual size and at ten times that."""

import asyncio
import csv
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from mcp import Client, StdioServerParameters

from benchmarks.speed import inputs
from benchmarks.speed.timing import Command, measure, program, python, run

HEADER = ("Work", "Command line", "Python", "MCP")
COLUMNS = "--input question --target answer --id id"
FRESH = python("import shutil, os", "shutil.rmtree('out', ignore_errors=True)", "os.mkdir('out')")
POLICY = {"policy": "policy.toml"}


class Work(NamedTuple):
    """One job: as the arguments of `verdict`, as an expression on the package `v`, and as an MCP tool's call."""

    name: str
    arguments: str
    expression: str | None = None
    tool: tuple[str, dict[str, Any]] | None = None


ON_LOGS = (
    Work(
        "`gate`",
        "gate new.eval --policy policy.toml",
        "v.gate('new.eval', 'policy.toml')",
        ("eval_acceptance_report", {"evidence": "new.eval", **POLICY}),
    ),
    Work(
        "`gate` a report",
        "gate report --policy policy.toml",
        "v.gate('report', 'policy.toml')",
        ("eval_acceptance_report", {"evidence": "report", **POLICY}),
    ),
    Work(
        "`gate --html`",
        "gate new.eval --policy policy.toml --html out/page.html",
        "v.to_html(v.gate('new.eval', 'policy.toml'))",
    ),
    Work("`gate --bundle`", "gate new.eval --policy policy.toml --bundle out/bundle"),
    Work(
        "`compare`",
        "compare old.eval new.eval --margin 0.1",
        "v.compare('old.eval', 'new.eval', margin=0.1)",
        ("eval_compare", {"baseline": "old.eval", "candidate": "new.eval", "margin": 0.1}),
    ),
    Work("`show --failures`", "show new.eval --failures --json"),
    Work("`show --case`", "show new.eval --case q77", None, ("eval_case", {"evidence": "new.eval", "case_id": "q77"})),
    Work("`import`", "import new.eval -o out/report", "v.import_logs('new.eval', 'out/report')"),
    Work("`verify`", "verify report"),
    Work("`init`", "init new.eval --dir out"),
    Work("`rank`, 4 models", "rank models", "v.rank('models')", ("eval_rank", {"evidence": "models"})),
    Work("`history`, 8 runs", "history nights", "v.history('nights')", ("eval_history", {"evidence": "nights"})),
    Work(
        "`plan`",
        "plan old.eval new.eval --detect 0.05",
        "v.plan('old.eval', 'new.eval', detect=0.05)",
        ("eval_plan", {"evidence": "old.eval", "candidate": "new.eval", "detect": 0.05}),
    ),
    Work(
        "`publish`",
        "publish new.eval -o out --policy policy.toml",
        "v.publish('new.eval', 'out', 'policy.toml')",
        ("eval_publish", {"evidence": "new.eval", **POLICY}),
    ),
    Work("`sample`, 200 cases", "sample new.eval -n 200 -o out/sheet.csv"),
    Work("`calibrate` on those", "calibrate new.eval --labels labels.csv", "v.calibrate('new.eval', 'labels.csv')"),
    Work("`review`, 3 seats", "review jury.eval", "v.escalated(v.Report.load('jury.eval'))"),
    Work(
        "`manifest build`",
        f"manifest build rows.jsonl {COLUMNS} -o out/m.json",
        "v.CaseManifest.build('rows.jsonl', v.Columns(input='question', target='answer', id='id'))",
    ),
    Work("`manifest verify`", "manifest verify rows.json", "v.CaseManifest.load('rows.json').verify()"),
    Work("`manifest show`", "manifest show rows.json"),
    Work("`manifest diff`", "manifest diff rows.json rows.json"),
    Work("`manifest subset`", "manifest subset rows.json --size 100 -o out/m.json"),
    Work("`manifest update`", "manifest update rows.json"),
)
THROUGH_INSPECT = (
    Work(
        "`run`, an app",
        "run tests.csv --app bot.py:answer --log-dir out",
        "v.run('tests.csv', model='app/bot.py:answer', display='none')",
    ),
    Work("`reliability`, 3 repeats", "reliability ran --task tests.csv --repeats 3 -n 1000"),
    Work("`check`, a folder of as many files", "check files --command true --log-dir out"),
)


def _verdict(arguments: str) -> Command:
    return program("verdict", *shlex.split(arguments))


def _write_logs(size: int) -> None:
    Path("policy.toml").write_text("min_pass_rate = 0.5")
    inputs.rows(Path("rows.jsonl"), size)
    for seed, name in enumerate(("old", "new")):
        inputs.log(Path(f"{name}.eval"), size, seed=seed)
    inputs.log(Path("jury.eval"), size, seats=3)
    for n in range(4):
        inputs.log(Path(f"models/{n}.eval"), size, seed=n, spec={"model": f"mockllm/model-{n}"})
    for n in range(8):
        inputs.log(Path(f"nights/{n}.eval"), size, seed=n, spec={"created": f"{2000 + n}-01-01T00:00:00+00:00"})
    run(_verdict("import new.eval -o report"))
    run(_verdict(f"manifest build rows.jsonl {COLUMNS} -o rows.json"))
    run(_verdict("sample new.eval -n 200 -o sheet.csv"))
    rows = list(csv.DictReader(Path("sheet.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    with open("labels.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"label": "pass"} for row in rows)


def _write_tests(size: int) -> None:
    Path("bot.py").write_text("def answer(question):\n    return question\n")
    Path("tests.csv").write_text("question,must_contain\n" + "".join(f"Say {n},{n}\n" for n in range(size)))
    Path("files").mkdir()
    for n in range(size):
        Path(f"files/{n}.txt").write_text(str(n))
    run(_verdict("run tests.csv --app bot.py:answer --log-dir ran"))


async def _first_call(tool: str, arguments: dict[str, Any]) -> float:
    """The seconds that a server, once started, takes to answer on evidence that it has not read."""
    command, *rest = map(str, _verdict("mcp"))
    async with Client(StdioServerParameters(command=command, args=rest)) as client:
        start = time.perf_counter()
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return time.perf_counter() - start


def _seconds(work: Work) -> list[float | None]:
    sides = [[_verdict(work.arguments)]]
    sides += [[python("import inspect_verdict as v", work.expression)]] if work.expression else []
    command, *expression = (cost.seconds for cost in measure(*sides, before=FRESH, rounds=3))
    tool = work.tool and median(asyncio.run(_first_call(*work.tool)) for _ in range(3))
    return [command, next(iter(expression), None), tool]


def _rows(works: Sequence[Work], write: Any, size: int) -> Iterator[tuple[str, ...]]:
    folders = {Path(f"{write.__name__}{cases}"): cases for cases in (size, size * 10)}
    for folder, cases in folders.items():
        folder.mkdir()
        with chdir(folder):
            write(cases)
    for work in works:
        times = []
        for folder in folders:
            with chdir(folder):
                times.append(_seconds(work))
        yield (
            work.name,
            *(f"{usual:.2f} s, {large:.2f} s" if usual else "" for usual, large in zip(*times, strict=True)),
        )


def commands() -> Iterator[tuple[str, ...]]:
    yield from _rows(ON_LOGS, _write_logs, 2000)


def running() -> Iterator[tuple[str, ...]]:
    yield from _rows(THROUGH_INSPECT, _write_tests, 50)


JOBS = (commands, running)
