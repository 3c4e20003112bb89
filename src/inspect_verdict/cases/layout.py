"""Which files hold which split. A folder and a Hub repository follow the same rules, so they give one digest."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import listing, suggest
from inspect_verdict.cases.tables import TEXT_TABLES, suffix_of

CARD = "README.md"
_SUFFIXES = (*TEXT_TABLES, ".parquet")
_UNREAD = (".xlsx", ".xls", ".ods", ".numbers", ".txt", ".arrow", ".zip", ".zst")
_NOT_DATA = ("config.json", "dataset_dict.json", "dataset_info.json", "dataset_infos.json", "state.json")
_USUAL_SPLITS = {"train", "test", "validation", "valid", "val", "dev", "eval"}

Layout = dict[str, tuple[str, ...]]


def split_files(
    name: str, paths: Collection[str], read: Callable[[str], bytes], config: str | None, wanted: Sequence[str]
) -> Layout:
    """Each split's files, among the relative `paths` of the dataset `name`."""
    tables = sorted(path for path in paths if _is_table(path))
    chosen = _config(name, read(CARD) if CARD in paths else b"", config)
    if chosen is None:
        flat = _flat(name, tables)
        _refuse_unread_splits(name, paths, flat, wanted)
        if flat and (flat.keys() >= set(wanted) or flat.keys() & _USUAL_SPLITS):
            return flat
        layout = _by_patterns(tables, {}) if tables else {}
        layout = flat if flat and not layout.keys() >= set(wanted) else layout
    else:
        layout = _by_patterns(tables, chosen)
    if not layout:
        raise VerdictError(f"{name} holds no data file ({', '.join(_SUFFIXES)}).")
    return layout


def _refuse_unread_splits(name: str, paths: Collection[str], flat: Layout, wanted: Sequence[str]) -> None:
    """Otherwise train.csv beside test.xlsx would make a manifest whose only split, and so its default, is train."""
    for path in paths if flat else ():
        if "/" not in path and suffix_of(path) in _UNREAD:
            split = _split_of(path)
            if split in (wanted or _USUAL_SPLITS) and split not in flat:
                raise VerdictError(f"{path} in {name} cannot be read. Save it as CSV, or leave it out with --split.")


def _is_table(path: str) -> bool:
    parts = path.split("/")
    hidden = any(part.startswith((".", "~$", "__")) for part in parts)
    return suffix_of(path) in _SUFFIXES and parts[-1] not in _NOT_DATA and not hidden


def _flat(name: str, tables: list[str]) -> Layout:
    """Files at the top, each the split that it is named after. Empty where the data seems to lie deeper."""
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
    return layout if layout.keys() & _USUAL_SPLITS or not any("/" in path for path in tables) else {}


_SHARD = re.compile(r"-\d+-of-\d+.*")


def _split_of(path: str) -> str:
    stem = _SHARD.sub("", PurePosixPath(path.removesuffix(".gz")).stem)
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
