"""Each job that we share with Inspect or multivon-eval, on the same input."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import inputs
from benchmarks.speed.timing import Command, Cost, measure, program, python, run

HEADER = ("Work", "Ours", "Peer", "Peer's cost", "Faster by")
Row = tuple[str, ...]
BAR = ("--min-pass-rate", 0)
COLUMNS = ("--input", "question", "--target", "answer", "--id", "id", "--source-id", "document", "--tag", "topic")


def _row(work: str, ours: Cost, peer: str, theirs: Cost) -> Row:
    return work, str(ours), peer, str(theirs), f"{theirs.seconds / ours.seconds:.2f}x"


def _inspect_count(reader: str, log: str, samples: str = "") -> Command:
    passed = f"sum(sample.scores['match'].value == 'C' for sample in {reader}({log!r}){samples})"
    return python(f"from inspect_ai.log import {reader}", f"print({passed})")


def gate() -> Iterator[Row]:
    for size in (20_000, 6):
        inputs.log(Path(log := f"{size}.eval"), size)
        ours, summaries, whole = measure(
            [program("verdict", "gate", log, *BAR)],
            [_inspect_count("read_eval_log_sample_summaries", log)],
            [_inspect_count("read_eval_log", log, ".samples")],
            rounds=7,
        )
        yield _row(f"`gate`, {size:,} short trials", ours, "`read_eval_log` and a count", whole)
        yield _row("the same", ours, "`read_eval_log_sample_summaries`", summaries)


def suite() -> Iterator[Row]:
    tasks = [f"task{number}" for number in range(50)]
    for task in tasks:
        for seed, folder in enumerate(("baseline", "candidate")):
            inputs.log(Path(folder, f"{task}.eval"), 1000, task=task, seed=seed)
    entries = "".join(f'[[tasks]]\nname = "{task}"\nmin = 0.8\n' for task in tasks)
    Path("suite.toml").write_text(f"[baseline]\nmargin = 0.1\n{entries}")
    read = python(
        "from glob import glob",
        "from inspect_ai.log import read_eval_log",
        "logs = map(read_eval_log, glob('baseline/*') + glob('candidate/*'))",
        "print(sum(sample.scores['match'].value == 'C' for log in logs for sample in log.samples))",
    )
    command = program("verdict", "gate", "candidate", "--baseline", "baseline", "--policy", "suite.toml")
    [ours], [theirs] = measure([command], rounds=3), measure([read], rounds=1)
    yield _row("`gate`, 50 tasks of 1,000 trials, with a baseline", ours, "`read_eval_log` and a count", theirs)


_WARM_SERVER = (
    "import asyncio, statistics, time",
    "from inspect_ai.log import read_eval_log_sample",
    "from inspect_verdict.server.root import Root",
    "from inspect_verdict.server.app import build_server",
    "server, ours, theirs = build_server(Root('.')), [], []",
    "for n in range(10):",
    "    start = time.perf_counter()",
    "    asyncio.run(server.call_tool('eval_case', {'evidence': '20000.eval', 'case_id': f'q{n}'}))",
    "    ours.append((middle := time.perf_counter()) - start)",
    "    read_eval_log_sample('20000.eval', f'q{n}')",
    "    theirs.append(time.perf_counter() - middle)",
    "print(ours[0], statistics.median(ours[1:]), statistics.median(theirs[1:]))",
)


def case() -> Iterator[Row]:
    inputs.log(Path(log := "20000.eval"), 20_000)
    peer = python("from inspect_ai.log import read_eval_log_sample", f"print(read_eval_log_sample({log!r}, 'q77').id)")
    ours, theirs = measure([program("verdict", "show", log, "--case", "q77")], [peer])
    yield _row("`show --case`, on a log of 20,000 trials", ours, "`read_eval_log_sample`", theirs)
    run(python(*_WARM_SERVER))
    first, later, call = map(float, Path("output.txt").read_text().split()[-3:])
    for work, seconds in (("MCP's `eval_case`, the first call on that log", first), ("each later call", later)):
        yield work, f"{seconds:.3f} s", "that call, in the same process", f"{call:.3f} s", f"{call / seconds:.2f}x"


def review() -> Iterator[Row]:
    inputs.log(Path(log := "jury.eval"), 10_000, seats=3)
    commands = (("gate", log, *BAR), ("review", log), ("review", log, "--unanimous"))
    gated, stored, afresh = measure(*([program("verdict", *command)] for command in commands), rounds=3)
    yield _row("`review`, 10,000 verdicts of three seats", stored, "our `gate`", gated)
    yield _row("the same with `--unanimous`", afresh, "our `gate`", gated)


def _peer_manifest(size: int) -> tuple[str, ...]:
    return (
        "import json",
        "from multivon_eval import CaseManifest, EvalCase",
        f"rows = map(json.loads, open('{size}.jsonl'))",
        "cases = [EvalCase(r['question'], r['answer'], case_id=r['id'], source_id=r['document'], tags=[r['topic']])",
        "         for r in rows]",
        f"CaseManifest('rows', cases).save('{size}.peer.json')",
    )


def _manifests(size: int) -> tuple[Command, Command]:
    inputs.rows(Path(f"{size}.jsonl"), size)
    ours = program("verdict", "manifest", "build", f"{size}.jsonl", "-o", f"{size}.json", *COLUMNS)
    return ours, python(*_peer_manifest(size))


def manifest() -> Iterator[Row]:
    ours, theirs = measure(*([command] for command in _manifests(200_000)), rounds=3)
    yield _row("`manifest build`, 200,000 rows", ours, "multivon-eval", theirs)
    ours, theirs = measure(
        [python("from inspect_verdict import CaseManifest", "CaseManifest.load('200000.json')")],
        [python("from multivon_eval import CaseManifest", "CaseManifest.load('200000.peer.json')")],
        rounds=3,
    )
    yield _row("Loading that manifest", ours, "multivon-eval", theirs)


def _dataset(size: int) -> Command:
    return python(
        "from inspect_verdict import manifest_dataset", f"assert len(manifest_dataset('{size}.json')) == {size}"
    )


_PEER_DATASET = (
    "from multivon_eval import CaseManifest, ExactMatch",
    "from multivon_eval.integrations.inspect import as_inspect_scorer, to_inspect_dataset",
    "dataset = to_inspect_dataset(CaseManifest.load('2000.peer.json'))",
)


def dataset() -> Iterator[Row]:
    for command in (*_manifests(2000), _manifests(100_000)[0]):
        run(command)
    ours, theirs = measure([_dataset(2000)], [python(*_PEER_DATASET)], rounds=1)
    yield _row("Manifest to Inspect dataset, 2,000 cases", ours, "multivon-eval", theirs)
    yield "the same, 100,000 cases", str(measure([_dataset(100_000)], rounds=3)[0]), "", "", ""


_EVALUATE = (
    "import inspect_ai",
    "from inspect_ai.model import ModelOutput, ModelUsage, get_model",
    "def answer(*request):",
    "    output = ModelOutput.from_content('model', '7')",
    "    output.usage = ModelUsage(input_tokens=9, output_tokens=1, total_tokens=10)",
    "    return output",
    "def evaluate(task, folder, **options):",
    "    model = get_model('mockllm/model', custom_outputs=answer)",
    "    [log] = inspect_ai.eval(task, model=model, log_dir=folder, display='none', **options)",
    "    assert log.status == 'success'",
)


def _our_eval(size: int, folder: str) -> Command:
    return python(*_EVALUATE, f"evaluate('inspect_verdict/qa', {folder!r}, task_args={{'manifest': '{size}.json'}})")


def evaluation() -> Iterator[Row]:
    run(_manifests(1000)[0])
    stock = python(
        *_EVALUATE,
        "from inspect_ai.dataset import FieldSpec, json_dataset",
        "from inspect_ai.scorer import exact",
        "dataset = json_dataset('1000.jsonl', FieldSpec('question', 'answer', metadata=['document', 'topic']))",
        "evaluate(inspect_ai.Task(dataset, scorer=exact()), 'scratch')",
    )
    ours, theirs = measure([_our_eval(1000, "scratch")], [stock])
    yield _row("An eval of 1,000 cases with `qa` and `exact_match`", ours, "the same with `exact()`", theirs)


def reports() -> Iterator[Row]:
    """Each tool on a real Inspect log of its own task, since multivon-eval reads no other."""
    peer_task = "evaluate(inspect_ai.Task(dataset, scorer=as_inspect_scorer(ExactMatch())), 'peer')"
    for command in (*_manifests(2000), _our_eval(2000, "ours"), python(*_EVALUATE, *_PEER_DATASET, peer_task)):
        run(command)
    peer_import = (
        "from inspect_ai.log import read_eval_log",
        "from multivon_eval import AcceptancePolicy, CheckRequirement",
        "from multivon_eval.integrations.inspect import from_inspect_log",
        f"report = from_inspect_log(read_eval_log({str(next(Path('peer').glob('*.eval')))!r}))",
    )
    accepted = (
        "AcceptancePolicy((CheckRequirement('exact_match', min_pass_rate=0),)).evaluate(report).assert_accepted()"
    )
    our_import = (
        "from inspect_verdict import AcceptancePolicy, CheckRequirement, import_logs",
        "report = import_logs('ours', 'report')",
    )
    theirs, one, two = measure(
        [python(*peer_import, accepted)],
        [python(*our_import, accepted)],
        [program("verdict", "import", "ours", "-o", "report"), program("verdict", "gate", "report", *BAR)],
        before=python("import shutil", "shutil.rmtree('report', ignore_errors=True)"),
    )
    yield _row("`import`, then `gate`, 2,000 trials, as two commands", two, "multivon-eval in one process", theirs)
    yield _row("the same in one process", one, "multivon-eval in one process", theirs)

    run(python(*peer_import, "report.save_json('peer.json')"))
    checks = [{"evaluator": "exact_match", "min_pass_rate": 0}]
    Path("policy.json").write_text(json.dumps({"schema": "multivon.policy/v1", "checks": checks}))
    page = (
        "import json",
        "from multivon_eval import EvalReport",
        "EvalReport.from_dict(json.load(open('peer.json'))).save_html('peer.html')",
    )
    for work, our_command, their_command in (
        ("`gate`", ("gate", "report", *BAR), program("multivon-eval", "gate", "peer.json", "--policy", "policy.json")),
        ("`compare`", ("compare", "report", "report"), program("multivon-eval", "compare", "peer.json", "peer.json")),
        ("An HTML page", ("gate", "report", *BAR, "--html", "page.html"), python(*page)),
    ):
        ours, theirs = measure([program("verdict", *our_command)], [their_command], rounds=3)
        yield _row(f"{work} on the stored report", ours, "multivon-eval on its own", theirs)


JOBS = (gate, suite, case, review, reports, manifest, dataset, evaluation)
