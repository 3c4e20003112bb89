"""The demo's files, and the evaluation of one release."""

import shutil
from itertools import count
from pathlib import Path
from typing import Any

from inspect_verdict import compare
from inspect_verdict.cases import CaseManifest, Columns
from inspect_verdict.decide import AcceptancePolicy, Comparison, Decision
from inspect_verdict.render import to_html
from inspect_verdict.runtime import run

RELEASES = ("SmolLM2-135M-Instruct", "SmolLM2-360M-Instruct")
MARGIN = 0.05
_BUNDLE = Path(__file__).parent
_COLUMNS = Columns("question", "answer", id="id", source_id="document", context="text", tags=("topic",))


def new_folder(name: Path) -> Path:
    """Create `name` or, if that holds anything, the first free one of `name-2`, `name-3` and so on."""
    candidates = (name if number == 1 else Path(f"{name}-{number}") for number in count(1))
    folder = next(path for path in candidates if not path.exists() or (path.is_dir() and not any(path.iterdir())))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def lay_out(folder: Path) -> CaseManifest:
    """Copy the data, the recordings and the policy into `folder`, and freeze the data."""
    for name in ("support", "recordings", "suite"):
        shutil.copytree(
            _BUNDLE / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile
        )
    shutil.copyfile(_BUNDLE / "policy.toml", folder / "policy.toml")
    manifest = CaseManifest.build(folder / "support", _COLUMNS)
    manifest.save(folder / "support.json")
    return manifest


def evaluate(folder: Path, release: str, **live: Any) -> Decision:
    """Run, import and gate one release: from its recording, or with the Inspect options in `live`."""
    arguments = {"manifest": str(folder / "support.json"), "judge": "numeric", "instruction": "Short answer:"}
    if not live:
        arguments["replay"] = str(folder / "recordings" / f"{release}.jsonl")
    options: dict[str, Any] = {
        "task_args": arguments,
        "log_dir": str(folder / "logs"),
        "display": "plain" if live else "none",
    }
    report = run("inspect_verdict/qa", report=folder / "reports" / release, **options, **live)
    return AcceptancePolicy.load(folder / "policy.toml").evaluate(report)


def compare_releases(earlier: Decision, later: Decision) -> Comparison:
    return compare(earlier.report, later.report, margin=MARGIN)


def gate_suite(folder: Path) -> Decision:
    """Run three tasks on each release's recording, and gate the second against the first."""
    suite = folder / "suite"
    earlier, later = (
        run(
            str(suite / "tasks.py"),
            report=suite / name,
            task_args={"replay": str((folder / "recordings" / f"{release}.jsonl").resolve())},
            log_dir=str(suite / "logs"),
            display="none",
        )
        for name, release in zip(("baseline", "candidate"), RELEASES, strict=True)
    )
    return AcceptancePolicy.load(suite / "policy.toml").evaluate(later, earlier)


def write_page(folder: Path, name: str, result: Decision | Comparison) -> Path:
    page = folder / "pages" / f"{name}.html"
    page.parent.mkdir(exist_ok=True)
    page.write_text(to_html(result), encoding="utf-8")
    return page
