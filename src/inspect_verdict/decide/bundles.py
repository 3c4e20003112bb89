"""An audit bundle: a decision, kept in one folder with everything that is needed to make it again."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from inspect_verdict.base import VERSION, VerdictError, is_url, listing, read_bytes
from inspect_verdict.decide.decision import Decision
from inspect_verdict.decide.documents import Audit
from inspect_verdict.decide.gate import decide
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.policy.files import with_paths, with_resolved_paths
from inspect_verdict.decide.policy.models import AcceptancePolicy
from inspect_verdict.evidence import INDEX, file_digest, import_logs, verify_report

SCHEMA = "inspect-verdict.bundle/v1"
_CONTENTS, _DECISION, _POLICY, _REPORTS = "bundle.json", "decision.json", "policy.json", ("report", "baseline")


class _Contents(msgspec.Struct, forbid_unknown_fields=True):
    """`files` has each file's SHA-256; a report's index covers its own. `latest` is the gate's flag of that name."""

    schema: str
    latest: bool
    files: dict[str, str]


class _Stored(msgspec.Struct):
    decision: str
    policy_digest: str
    audit: Audit


def is_bundle(folder: str) -> bool:
    """Whether a folder is a bundle, even a damaged one, which must then be refused."""
    return Path(folder, _CONTENTS).is_file() or (Path(folder, _DECISION).is_file() and Path(folder, "report").is_dir())


def check_bundle_folder(folder: str, inputs: Sequence[str]) -> None:
    """Refuse a folder that holds anything but an earlier bundle, or that overlaps what the gate reads or writes."""
    if is_url(folder):
        raise VerdictError("--bundle takes a local folder. Copy it elsewhere afterwards.")
    place = Path(folder).resolve()
    for other in (Path(one).resolve() for one in inputs if not is_url(one)):
        if other.is_relative_to(place) or place.is_relative_to(other):
            raise VerdictError(f"The bundle {folder} overlaps {other}. Choose another folder.")
    if place.exists() and not (place.is_dir() and not any(place.iterdir())):
        known = {*_contents(folder).files} if Path(folder, _CONTENTS).is_file() else None
        if known is None or _own_files(place).keys() - known:
            raise VerdictError(f"{folder} holds files that are not a bundle's. Choose another folder.")


def write_bundle(
    folder: str, decision: Decision, views: Mapping[str, str], sources: Sequence[Sequence[str]], latest: bool
) -> None:
    """Store a bundle, in place of any earlier one.

    Args:
        folder: Where to store it.
        decision: The gate's decision.
        views: Further files, by name, such as the page.
        sources: The paths of the evidence and, if there was one, of the baseline.
        latest: Whether only the newest runs were gated.
    """
    place = Path(folder).resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=place.parent, prefix=f".{place.name}.") as scratch:
        staged = Path(scratch, "new")
        (staged / "files").mkdir(parents=True)
        for name, paths in zip(_REPORTS, sources, strict=False):
            import_logs(paths, staged / name)
        copies = {path: f"files/{n}{Path(path).suffix[:8]}" for n, path in enumerate(decision.policy.files, 1)}
        for path, copy in copies.items():
            (staged / copy).write_bytes(read_bytes(path))
        policy = msgspec.json.format(msgspec.json.encode(with_paths(decision.policy.settings(), copies.__getitem__)))
        for name, text in {**views, _DECISION: decision.to_json(), _POLICY: policy.decode()}.items():
            (staged / name).write_text(text, "utf-8")
        contents = _Contents(SCHEMA, latest, {name: file_digest(path) for name, path in _own_files(staged).items()})
        (staged / _CONTENTS).write_bytes(msgspec.json.format(msgspec.json.encode(contents)))
        # A log or a policy's file that changed since the gate read it would make a bundle that never verifies.
        verify_bundle(str(staged))
        if place.exists():
            place.rename(Path(scratch, "old"))
        shutil.move(staged, place)


def verify_bundle(folder: str) -> Decision:
    """Check every digest, decide again as of the stored time, and return that decision if it is the stored one."""
    place, contents = Path(folder), _contents(folder)
    present = {name: file_digest(path) for name, path in _own_files(place).items()}
    if changed := sorted({name for name, _ in present.items() ^ contents.files.items()}):
        raise VerdictError(f"In the bundle {folder}, {listing(changed)} was changed, added or removed.")
    stored = msgspec.json.decode(text := read_bytes(place / _DECISION), type=_Stored)
    reports = [verify_report(place / name) for name in _REPORTS if f"{name}/{INDEX}" in present]
    report, *baseline = (one.latest() if contents.latest else one for one in reports)
    settings = with_resolved_paths(place / _POLICY, msgspec.json.decode(read_bytes(place / _POLICY)))
    loaded = LoadedPolicy.load(AcceptancePolicy.parse(settings, _POLICY), time=stored.audit.time)
    again = decide(report, loaded, baseline[0] if baseline else None)
    if (again.decision, again.policy_digest) != (stored.decision, stored.policy_digest):
        raise VerdictError(
            f"The bundle {folder} holds the decision {stored.decision} under the policy {stored.policy_digest[:12]}, "
            f"but its files give {again.decision} under {again.policy_digest[:12]}."
        )
    # A later release may word its findings differently.
    if stored.audit.version == VERSION and _figures(text) != _figures(again.to_json()):
        raise VerdictError(f"The figures in {place / _DECISION} do not follow from the bundle's evidence.")
    return again


def _figures(decision: str | bytes) -> object:
    document = msgspec.json.decode(decision)
    figures = [document[key] for key in ("exit_code", "measurements", "assessments")]
    return figures, document["audit"]["evidence"], document["audit"]["baseline"]


def _contents(folder: str) -> _Contents:
    try:
        contents = msgspec.json.decode(read_bytes(os.path.join(folder, _CONTENTS)), type=_Contents)
    except msgspec.MsgspecError as error:
        raise VerdictError(f"{folder}/{_CONTENTS} is damaged: {error}.") from None
    if contents.schema != SCHEMA:
        raise VerdictError(f"{folder} is a bundle of another format, {contents.schema}. Upgrade inspect-verdict.")
    return contents


def _own_files(folder: Path) -> dict[str, Path]:
    """Every file but the list of contents and those that a report's index covers."""
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {
        name: path
        for name, path in files.items()
        if name != _CONTENTS and (name.partition("/")[0] not in _REPORTS or name.partition("/")[2] == INDEX)
    }
