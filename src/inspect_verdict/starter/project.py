"""Choosing a new project's files, and writing all of them or none."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inspect_verdict.base import VerdictError, count, is_url, listing
from inspect_verdict.cases import (
    Case,
    CaseManifest,
    DataSource,
    assertion_columns,
    columns_in,
    describe_columns,
    guess_columns,
    open_source,
)
from inspect_verdict.judges import check_assertions, judge_for_target
from inspect_verdict.starter.package import wheel_name, write_wheel
from inspect_verdict.starter.policy import policy_for_manifest
from inspect_verdict.starter.workflow import secrets_for, workflow

POLICY = "policy.toml"
WORKFLOW = ".github/workflows/verdict.yml"
_INSTRUCTIONS = {
    "choice": "End with a line of the form ANSWER: LETTER.",
    "numeric": "End with a line of the form ANSWER: NUMBER.",
    "math": "End with the final answer in \\boxed{}.",
    "exact_match": "Reply with the answer alone.",
}
_TASK = '''\
"""Ask each case of the manifest, and judge the answer. The policy names the same judge."""

from pathlib import Path

from inspect_ai import Task, task

from inspect_verdict import qa

MANIFEST = Path(__file__).parent.parent / {manifest!r}


@task
def {name}(split: str = {split!r}) -> Task:
    return qa(str(MANIFEST), split, judge={judge!r}, instruction={instruction!r})
'''


@dataclass(frozen=True)
class NewProject:
    """What was written, what was decided on the user's behalf, what is left for them, and the command to run next."""

    files: Sequence[str]
    chosen: Sequence[str]
    to_do: Sequence[str]
    command: Sequence[str]


@dataclass(frozen=True)
class SystemUnderTest:
    """What a project tests: a model, or an app with the `--app-...` flags that `verdict run` is to be given.

    `variables` are the environment variables that those flags use, and `grader` is the model that judges rubrics.
    """

    model: str | None = None
    app: str | None = None
    flags: Sequence[str] = ()
    variables: Sequence[str] = ()
    grader: str | None = None


def start_from_data(
    source: Path,
    folder: Path,
    columns: Mapping[str, Any],
    system: SystemUnderTest,
    *,
    split: str | None,
    encoding: str | None,
    sheet: str | None,
    install: str | None,
) -> NewProject:
    """Write a manifest, a policy and a workflow for a table; and a task, unless it is a table of tests.

    Args:
        source: A table, or a folder of splits.
        folder: The repository to write to.
        columns: The columns that the user has named, by field.
        system: The model or the app under test.
        split: The split to run.
        encoding: The encoding of text files.
        sheet: The sheet to read, in a workbook that has several.
        install: Where CI gets this package. Without it, a wheel is written too.
    """
    name = _identifier(source.resolve().name.partition(".")[0])
    manifest_path, wheel = f"manifests/{name}.json", f".github/verdict/{wheel_name()}"
    present = columns_in(open_source(source, DataSource(encoding=encoding, sheet=sheet), ()), columns)
    tests = bool(system.app or assertion_columns(present, [n for n in columns.values() if isinstance(n, str)]))
    task_path = manifest_path if tests else f"tasks/{name}_qa.py"
    package = {} if install else {wheel: write_wheel}
    refuse_existing(folder, list(dict.fromkeys([manifest_path, task_path, POLICY, WORKFLOW, *package])))
    try:
        mapping = guess_columns(present, columns, tests)
    except VerdictError as error:
        raise VerdictError(f"{source}: {error}") from error
    lone = split if split and source.is_file() else ()
    manifest = CaseManifest.build(source, mapping, lone, encoding=encoding, sheet=sheet)
    split = manifest.split_name(split)
    cases = [case for _, case in manifest.cases(split)]
    if not tests and not any(case.target for case in cases):
        raise VerdictError(
            f"{source}: the target {mapping.target!r} is empty in every row. Name another with --target."
        )
    judge = "assertions" if tests else _judge(cases)
    files: dict[str, str | Callable[[Path], None]] = {manifest_path: manifest.save}
    if tests:
        for case in cases:
            check_assertions(case)
    else:
        files[task_path] = _TASK.format(
            manifest=manifest_path, name=f"{name}_qa", split=split, judge=judge, instruction=_INSTRUCTIONS[judge]
        )
    graders = [system.grader] if system.grader else []
    roles = [word for grader in graders for word in ("--model-role", f"grader={grader}")]
    in_ci = ["verdict", "run", task_path, "--policy", POLICY, *_app_flags(system, folder), *roles]
    files[POLICY] = policy_for_manifest(manifest_path, split, judge, (tag for case in cases for tag in case.tags))
    files[WORKFLOW] = workflow(
        in_ci, install or f"./{wheel}", model=system.model, graders=graders, variables=system.variables
    )
    files |= package
    write_new(folder, files)
    chosen = [
        f"{count(len(cases), 'case')} in the split {split}, judged by {judge}",
        *describe_columns(mapping, present),
    ]
    tested = ["--model", system.model] if system.model else _app_flags(system, Path())
    command = ["verdict", "run", str(folder / task_path), "--policy", str(folder / POLICY), *tested, *roles]
    to_do = [*(() if tests else _targets_to_mend(cases)), *_left_to_set_up(source, folder, cases, system)]
    return NewProject(list(files), chosen, to_do, command)


def _app_flags(system: SystemUnderTest, start: Path) -> list[str]:
    """The flags that name the app, for a command that is run in the folder `start`."""
    if system.app is None:
        return []
    file, _, function = system.app.rpartition(":")
    app = f"{os.path.relpath(file, start)}:{function}" if os.path.isfile(file) else system.app
    return ["--app", app, *system.flags]


def _identifier(stem: str) -> str:
    """A name that serves for a file, a Python function and a shell word."""
    name = re.sub(r"[^a-z0-9]+", "_", stem.lower()).strip("_")
    return name if name[:1].isalpha() else f"cases_{name}".rstrip("_")


def _judge(cases: Sequence[Case]) -> str:
    if all(case.choices for case in cases):
        return "choice"
    suited = [judge_for_target(text) for case in cases for text in case.target]
    # A set of maths problems has a few answers in words, such as "even", which `math` compares too.
    if "math" in suited and suited.count(None) <= len(suited) / 5:
        return "math"
    return "exact_match" if _not_numbers(cases) else "numeric"


def _not_numbers(cases: Sequence[Case]) -> list[str]:
    return [case.id for case in cases if any(judge_for_target(text) != "numeric" for text in case.target)]


def _targets_to_mend(cases: Sequence[Case]) -> Iterator[str]:
    if bare := [case.id for case in cases if not case.target]:
        yield f"Give a target to {count(len(bare), 'case')} ({listing(bare)}): without one a case cannot be measured."
    wordy = _not_numbers(cases) if _judge(cases) == "exact_match" else []
    if 0 < len(wordy) < (len(cases) - len(bare)) / 2 and not any(case.choices for case in cases):
        yield f"Most targets are plain numbers, but not those of {listing(wordy)}. Fix them to use the judge numeric."


def _left_to_set_up(source: Path, folder: Path, cases: Sequence[Case], system: SystemUnderTest) -> Iterator[str]:
    if not source.resolve().is_relative_to(folder.resolve()):
        yield f"Move {source} into the repository and build the manifest again, or CI will not find it."
    if (system.model or "").startswith("mockllm/"):
        yield f"Name your model in {WORKFLOW}. {system.model} gives one fixed answer, so it is rejected."
    if system.app:
        yield f"Add a step that {'starts' if is_url(system.app) else 'installs'} the app to {WORKFLOW}."
    if not system.grader and any(assertion.kind == "rubric" for case in cases for assertion in case.assertions):
        yield f"A model judges the rubrics. Add --model-role grader=PROVIDER/MODEL to the command, and in {WORKFLOW}."
    models = [model for model in (system.model, system.grader) if model and not model.startswith("mockllm/")]
    if secrets := dict.fromkeys([*(key for model in models for key in secrets_for(model)), *system.variables]):
        yield f"Add the repository secret {' and '.join(secrets)}."
    for model in models:
        if not secrets_for(model):
            yield f"Add the package and the credentials that {model} needs to {WORKFLOW}."


def refuse_existing(folder: Path, names: Sequence[str]) -> None:
    """Raise if any of the files to write is already there."""
    if there := [str(folder / name) for name in names if os.path.lexists(folder / name)]:
        raise VerdictError(f"Nothing was written, as that would replace {listing(there)}. Choose a folder with --dir.")


def write_new(folder: Path, files: Mapping[str, str | Callable[[Path], None]]) -> None:
    """Create each file from its text or by its writer. If one cannot be created, the others are removed."""
    created = []
    try:
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
            created.append(path)
            path.write_bytes(content.encode()) if isinstance(content, str) else content(path)
    except BaseException:
        for path in created:
            path.unlink()
        raise
