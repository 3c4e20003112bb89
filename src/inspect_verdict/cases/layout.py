"""Which files hold which split. A folder and a Hub repository follow the same rules, so they give one digest."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname
from tempfile import TemporaryDirectory
from typing import Any

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import listing, suggest
from inspect_verdict.cases.tables import TEXT_TABLES, suffix_of

CARD = "README.md"
_SUFFIXES = (*TEXT_TABLES, ".parquet")
_UNREAD = (".xlsx", ".xls", ".ods", ".numbers", ".txt", ".arrow", ".zip", ".zst", ".bz2", ".xz")
_NOT_DATA = ("config.json", "dataset_dict.json", "dataset_info.json", "dataset_infos.json", "state.json")
_USUAL_SPLITS = {"train", "test", "validation", "valid", "val", "dev", "eval"}
_SHARD = re.compile(r"-(\d+)-of-(\d+)[^/]*$")

Layout = dict[str, tuple[str, ...]]


def split_files(
    name: str, paths: Collection[str], read: Callable[[str], bytes], config: str | None, wanted: Sequence[str]
) -> Layout:
    """Each split's files, among the relative `paths` of the dataset `name`."""
    tables = sorted(path for path in paths if is_table(path))
    chosen = _config(name, read(CARD) if CARD in paths else b"", config)
    layout = _by_names(name, tables, wanted) if chosen is None else _by_patterns(tables, chosen)
    if not layout:
        raise VerdictError(f"{name} holds no data file ({', '.join(_SUFFIXES)}).")
    if chosen is None:
        _refuse_unread_splits(name, paths, layout, wanted)
        for split in wanted or layout:
            _check_shards(name, layout.get(split, ()))
    return layout


def _by_names(name: str, tables: list[str], wanted: Sequence[str]) -> Layout:
    flat = _flat(name, tables)
    if not tables or (flat and (flat.keys() >= set(wanted) or flat.keys() & _USUAL_SPLITS)):
        return flat
    layout = _by_patterns(tables, {})
    return flat if flat and not layout.keys() >= set(wanted) else layout


def _refuse_unread_splits(name: str, paths: Collection[str], layout: Layout, wanted: Sequence[str]) -> None:
    """Otherwise train.csv beside test.xlsx would make a manifest whose only split, and so its default, is train."""
    folders = {dirname(path) for files in layout.values() for path in files}
    for path in paths:
        if dirname(path) in folders and suffix_of(path) in _UNREAD:
            split = _split_of(basename(path).partition(".")[0])
            if split in (wanted or _USUAL_SPLITS) and split not in layout:
                raise VerdictError(f"{path} in {name} cannot be read. Save it as CSV, or leave it out with --split.")


def _check_shards(name: str, files: Sequence[str]) -> None:
    """A shard that is missing loses rows, and one left from an earlier export counts them twice."""
    series = defaultdict(list)
    for path in files:
        if found := _SHARD.search(path):
            series[path[: found.start()]].append((int(found[1]), int(found[2]), path))
    for shards in series.values():
        if {total for _, total, _ in shards} != {len(shards)} or len({shard[0] for shard in shards}) < len(shards):
            raise VerdictError(
                f"{listing([path for *_, path in shards])} in {name} are not one whole set of shards. "
                "Add those that are missing and remove old ones, or name a single file."
            )


def is_table(path: str) -> bool:
    parts = path.split("/")
    hidden = any(part.startswith((".", "~$", "__")) for part in parts)
    return suffix_of(path) in _SUFFIXES and parts[-1] not in _NOT_DATA and not hidden


def _flat(name: str, tables: list[str]) -> Layout:
    """Files and folders at the top, each the split that it is named after. Empty where the data seems to lie deeper."""
    top = [path for path in tables if "/" not in path]
    # Beside other tables, a .json file is more often settings or results than a split.
    if any(suffix_of(path) != ".json" or _split_of(path) in _USUAL_SPLITS for path in top):
        top = [path for path in top if suffix_of(path) != ".json" or _split_of(path) in _USUAL_SPLITS]
    layout: Layout = {}
    for path in top:
        split = _split_of(path)
        earlier = layout.get(split, ())
        if earlier and not (_SHARD.search(path) and _SHARD.search(earlier[0])):
            raise VerdictError(f"{earlier[0]} and {path} in {name} both hold the split {split!r}. Keep one.")
        layout[split] = (*earlier, path)
    if not layout.keys() & _USUAL_SPLITS:
        return {} if any("/" in path for path in tables) else layout
    unfilled = _USUAL_SPLITS - layout.keys()
    for path in tables:
        if (folder := path.partition("/")[0].lower()) in unfilled:
            layout[folder] = (*layout.get(folder, ()), path)
    return layout


def _split_of(path: str) -> str:
    stem = _SHARD.sub("", PurePosixPath(re.sub(r"(?i)\.gz$", "", path)).stem)
    return stem.lower() if stem.lower() in _USUAL_SPLITS else stem


def _config(name: str, card: bytes, config: str | None) -> dict[str, Any] | None:
    """The entry of the dataset card's `configs` to use, if it has any."""
    configs: dict[str, dict[str, Any]] = {}
    if front := re.match(rb"(?:\xef\xbb\xbf)?\s*---\s*\n(.*?)\n---", card, re.DOTALL):
        import yaml

        try:
            listed = yaml.safe_load(front[1])["configs"]
            configs = {str(entry["config_name"]): entry for entry in listed}
        except (KeyError, TypeError):
            pass
        except yaml.YAMLError as error:
            raise VerdictError(f"The {CARD} of {name} starts with YAML that is not valid: {error}") from error
    if config is not None and config not in configs and (configs or config != "default"):
        raise VerdictError(f"{name} has no config {config!r}. {suggest(config, configs)}")
    if config is None and len(configs) > 1:
        config = next((key for key, entry in configs.items() if entry.get("default") or key == "default"), None)
        if config is None:
            raise VerdictError(f"{name} has several configs: {listing(list(configs), 20)}. Choose one with --config.")
    return configs.get(config or next(iter(configs), ""))


def _by_patterns(tables: list[str], config: dict[str, Any]) -> Layout:
    """Datasets matches patterns only against a file system, so it is shown empty files of the same names."""
    from inspect_verdict.cases.huggingface import matching_files

    below = PurePosixPath(config.get("data_dir") or "")
    with TemporaryDirectory() as folder:
        for path in map(PurePosixPath, tables):
            if path.is_relative_to(below) and not path.is_absolute():
                empty = Path(folder, path.relative_to(below))
                empty.parent.mkdir(parents=True, exist_ok=True)
                empty.write_bytes(b"")
        found = matching_files(str(Path(folder).resolve()), config.get("data_files"))
    return {
        split: tuple(str(below / Path(file).as_posix()) for file in files) for split, files in found.items() if files
    }
