"""Which files hold which split. A folder and a Hub repository follow the same rules, so they give one digest.

Datasets decides, except for a folder so plain that its answer is known without the two seconds that it takes to load.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname
from tempfile import TemporaryDirectory

from inspect_verdict.base import VerdictError, listing, suggest
from inspect_verdict.cases.formats.tables import TABLES, WORKBOOKS, is_table, suffix_of, uncompressed_name
from inspect_verdict.cases.sources.card import Contents, Layout

_CARDS = ("README.md", ".huggingface.yaml", "dataset_infos.json")
_ARCHIVES = (".arrow", ".zip", ".tar")
_UNREAD = (".xlsx", ".xls", ".ods", ".numbers", ".txt", *_ARCHIVES)
_USUAL_SPLITS = {"train", "test", "validation", "valid", "val", "dev", "eval"}
_SHARD = re.compile(r"-(\d+)-of-(\d+)[^/]*$")


def split_files(
    name: str, paths: Collection[str], read: Callable[[str], bytes], config: str | None, wanted: Sequence[str]
) -> Contents:
    """Each split's files among the relative `paths` of the dataset `name`, and what its card says of them."""
    cards = {path: read(path) for path in _CARDS if path in paths}
    if any(map(_declares_data, cards.items())):
        from inspect_verdict.cases.sources.huggingface import apply_card

        with _placeholder_folder(paths, cards) as folder:
            contents = apply_card(name, folder, config, wanted)
    elif config not in (None, "default"):
        raise VerdictError(f"{name} has no config {config!r}. {suggest(str(config), ())}")
    else:
        layout = _without_card(name, paths, wanted)
        layout |= _workbook_splits(name, paths, layout, wanted)
        _refuse_unread_splits(name, paths, layout, wanted)
        contents = Contents(layout, None, {})
    if not contents.files:
        raise VerdictError(f"{name} holds no data file ({', '.join(TABLES)}).")
    for split in wanted or contents.files:
        _check_shards(name, contents.files.get(split, ()), paths)
    return contents


def _declares_data(card: tuple[str, bytes]) -> bool:
    return card[0] == "dataset_infos.json" or bool(re.search(rb"\b(configs|dataset_info)\W?:", card[1]))


@contextmanager
def _placeholder_folder(paths: Collection[str], contents: dict[str, bytes]) -> Iterator[str]:
    """A folder of empty files with these names, since Datasets matches patterns only against a file system."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "dataset").resolve()
        folder.mkdir()
        for path in map(PurePosixPath, paths):
            if not path.is_absolute() and ".." not in path.parts and path.suffix != ".py":
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(contents.get(str(path), b""))
        yield str(folder)


def _without_card(name: str, paths: Collection[str], wanted: Sequence[str]) -> Layout:
    """Datasets' splits, and as splits of their own the tables at the top that it would leave out or lump together."""
    data = sorted(path for path in paths if is_table(path) or suffix_of(path) in _ARCHIVES)
    named = _by_file_names(name, list(filter(is_table, data)))
    if all("/" not in path and is_table(path) for path in data) and (
        len(data) == 1 or all(_split_of(path) in ("train", "test", "validation") for path in data)
    ):
        return named | ({"train": tuple(data)} if "train" in wanted and not named.keys() & _USUAL_SPLITS else {})

    from inspect_verdict.cases.sources.huggingface import files_by_name

    with _placeholder_folder(data, {}) as folder:
        found, lumped = files_by_name(folder)
    layout: Layout = {}
    for split, files in {} if lumped and named else found.items():
        if not wanted or split in wanted or files in map(named.get, wanted):
            if rivals := sorted(set(named.get(split, ())).difference(files)):
                raise VerdictError(f"{files[0]} and {rivals[0]} in {name} both hold the split {split!r}. Keep one.")
            files = _one_format(name, split, files)
        layout[next((own for own, same in named.items() if same == files), split)] = files
    used = {path for files in layout.values() for path in files}
    layout |= {split: files for split, files in named.items() if split not in layout and used.isdisjoint(files)}
    others = {split: named.get(split) or found.get(split) for split in wanted if split not in layout}
    # A file that is asked for as a split of its own, such as eval.csv, leaves the one that Datasets merges it into.
    apart = {path for split in others for path in named.get(split, ())}
    rest = {split: tuple(path for path in files if path not in apart) for split, files in layout.items()}
    layout = {split: files or layout[split] for split, files in rest.items() if files or split in wanted}
    return layout | {split: _one_format(name, split, files) for split, files in others.items() if files}


def _one_format(name: str, split: str, files: tuple[str, ...]) -> tuple[str, ...]:
    """Keep a split's files, or refuse mixed formats, of which Datasets would read only the commonest."""
    if any(suffix_of(path) not in (".json", ".jsonl", ".ndjson") for path in files):
        # Beside other tables, a .json file is more often settings or results.
        files = tuple(path for path in files if suffix_of(path) != ".json")
    if not all(map(is_table, files)) or len({"json" in suffix_of(path) or suffix_of(path) for path in files}) > 1:
        raise VerdictError(
            f"The split {split!r} of {name} cannot be read whole: {listing(files)}. "
            f"Keep its files in one format of {', '.join(TABLES)}, or name a single file."
        )
    return files


def _workbook_splits(name: str, paths: Collection[str], layout: Layout, wanted: Sequence[str]) -> Layout:
    """The workbooks at the top that are named after a split which no other file holds."""
    books = [path for path in sorted(paths) if "/" not in path and suffix_of(path) in WORKBOOKS]
    return _by_file_names(
        name, [path for path in books if _split_of(path) in set(wanted or _USUAL_SPLITS) - set(layout)]
    )


def _refuse_unread_splits(name: str, paths: Collection[str], layout: Layout, wanted: Sequence[str]) -> None:
    """Refuse a split in a format that is not read, or train.csv beside test.numbers would make train the default."""
    folders = {dirname(path) for files in layout.values() for path in files}
    for path in paths:
        if dirname(path) in folders and suffix_of(path) in _UNREAD:
            split = _split_of(basename(path).partition(".")[0])
            if split in (wanted or _USUAL_SPLITS) and split not in layout:
                raise VerdictError(f"{path} in {name} cannot be read. Save it as CSV, or leave it out with --split.")


def _check_shards(name: str, files: Sequence[str], present: Collection[str]) -> None:
    """Refuse a set of shards with one missing or left over. A card may choose some of a set that is whole."""
    everything = _series(present)
    for start, shards in _series(files).items():
        if not (_is_whole(shards) or _is_whole(everything[start])):
            raise VerdictError(
                f"{listing([path for *_, path in shards])} in {name} are not one whole set of shards. "
                "Add those that are missing and remove old ones, or name a single file."
            )


def _series(paths: Collection[str]) -> dict[str, list[tuple[int, int, str]]]:
    series = defaultdict(list)
    for path in paths:
        if found := _SHARD.search(path):
            series[path[: found.start()]].append((int(found[1]), int(found[2]), path))
    return series


def _is_whole(shards: Sequence[tuple[int, int, str]]) -> bool:
    return {total for _, total, _ in shards} == {len(shards)} and len({shard[0] for shard in shards}) == len(shards)


def _by_file_names(name: str, tables: list[str]) -> Layout:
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
    stem = _SHARD.sub("", PurePosixPath(uncompressed_name(path)).stem)
    return stem.lower() if stem.lower() in _USUAL_SPLITS else stem
