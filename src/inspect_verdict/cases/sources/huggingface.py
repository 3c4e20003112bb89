"""The one importer of Hugging Face Datasets."""

import dataclasses
import glob
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import datasets
import yaml
from datasets.data_files import EmptyDatasetError, get_data_patterns, resolve_pattern
from datasets.utils.metadata import MetadataConfigs
from huggingface_hub import DatasetCard, DatasetCardData

from inspect_verdict.base import VerdictError, clip, listing, redact, suggest
from inspect_verdict.cases.formats.arrow import batch_rows, without_padding
from inspect_verdict.cases.formats.tables import is_table
from inspect_verdict.cases.sources.card import Contents, Layout, Loader
from inspect_verdict.cases.values import parse_cell

_LOADERS = ("csv", "json", "parquet", "arrow", "text")
_NOT_OPTIONS = {"name", "version", "data_dir", "data_files", "description", "features"}

Convert = Callable[[Any], Any]


def to_dataset(table: Any) -> Any:
    """A `datasets.Dataset` over an Arrow table."""
    return datasets.Dataset(table)


def saved_dataset(folder: str) -> Any:
    """What `save_to_disk` wrote: a Dataset or a DatasetDict."""
    try:
        return datasets.load_from_disk(folder)
    except (OSError, KeyError, ValueError) as error:
        raise VerdictError(f"{folder} is not a whole saved dataset: {error}") from error


def dataset_rows(dataset: Any, label_names: bool) -> Iterator[Any]:
    """Give the rows of a Dataset. Media stay as their stored bytes, since encoding them again would change them."""
    rows: Iterator[Any]
    if isinstance(dataset, datasets.IterableDataset):
        rows = iter(dataset.decode(False) if dataset.features else dataset)
    elif dataset.format["type"] == "custom":
        # A transform makes rows of its own, of which the features say nothing.
        return (row for row in dataset)
    else:
        rows = _arrow_rows(dataset)
    return _apply_features(rows, dataset, label_names)


def _arrow_rows(dataset: Any) -> Iterator[Any]:
    return (row for batch in dataset.with_format("arrow").iter(1000) for row in batch_rows(batch))


def _apply_features(rows: Iterator[Any], dataset: Any, label_names: bool) -> Iterator[Any]:
    if not dataset.features:
        return rows
    rows = without_padding(rows, dataset.features.arrow_schema)
    return map(_converter(dataset.features, label_names) or dict, rows)


def schema_converter(schema: Any, label_names: bool) -> Convert:
    """What gives a Parquet file's rows the meaning that Datasets stored in its schema."""
    return _converter(datasets.Features.from_arrow_schema(schema), label_names) or dict


def _converter(feature: Any, label_names: bool) -> Convert | None:
    if isinstance(feature, datasets.ClassLabel) and label_names:
        # -1 marks a row without a label, and must not index the last name.
        names = dict(enumerate(feature.names)) | {-1: None}
        return lambda value: names.get(value, value)
    if isinstance(feature, datasets.Json):
        return parse_cell
    if isinstance(feature, Mapping):
        parts = {key: part for key, item in feature.items() if (part := _converter(item, label_names))}
        if parts:
            return lambda value: value and value | {key: parts[key](value[key]) for key in parts if key in value}
    elif hasattr(feature, "feature") and (each := _converter(feature.feature, label_names)):
        return lambda value: value and [each(item) for item in value]
    return None


def files_by_name(folder: str) -> tuple[Layout, bool]:
    """Each split's files by Datasets' naming rules, and whether it found no split's name and lumped all as `train`."""
    try:
        patterns = get_data_patterns(folder)
        layout = {str(split): _files(folder, globs) for split, globs in patterns.items()}
    except EmptyDatasetError:
        return {}, False
    except ValueError as error:
        raise VerdictError(f"The dataset's splits cannot be told: {error}") from error
    return layout, list(patterns.values()) == [["**"]]


def _files(folder: str, patterns: Sequence[str]) -> tuple[str, ...]:
    found: list[str] = []
    for pattern in patterns:
        with suppress(FileNotFoundError):
            found += sorted(resolve_pattern(pattern, folder))
    return _relative(found, folder)


def _relative(files: Iterable[str], folder: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(Path(file).relative_to(folder).as_posix() for file in files))


def apply_card(name: str, folder: str, config: str | None, wanted: Sequence[str]) -> Contents:
    """The files and the loader that `load_dataset(folder, config)` would use. No data file is opened."""
    with _explain_errors(name, folder):
        configs = _configs(folder)
        for entry in configs.values():
            _refuse_outside([entry.get("data_dir"), entry.get("data_files")])
        if config is not None and configs and config not in configs:
            raise VerdictError(f"{name} has no config {config!r}. {suggest(config, configs)}")
        if config is None and len(configs) > 1 and not (config := configs.get_default_config_name()):
            raise VerdictError(f"{name} has several configs: {listing(list(configs), 20)}. Choose one with --config.")
        builder = datasets.load_dataset_builder(folder, config, cache_dir=os.path.dirname(folder))
    layout = {str(split): _relative(files, folder) for split, files in builder.config.data_files.items()}
    if lost := [split for split in builder.info.splits or () if split not in layout and split in (wanted or [split])]:
        raise VerdictError(
            f"The card of {name} lists the split {lost[0]!r}, and no file holds it. "
            "Add its files, or choose the others with --split."
        )
    fields = {field.name for field in dataclasses.fields(builder.config)} - _NOT_OPTIONS
    options = {key: value for key, value in configs.get(builder.config.name, {}).items() if key in fields}
    features = builder.config.features or builder.info.features
    tables = all(is_table(file) for split in wanted or layout for file in layout.get(split, ()))
    if builder.name not in _LOADERS:
        raise VerdictError(
            f"{name} holds {builder.name} data. Call `datasets.load_dataset`, and build from the result."
        )
    sizes = {name: split.num_examples for name, split in (builder.info.splits or {}).items() if split.num_examples}
    # Our own readers keep every cell as it is written, which is also all that a card of plain text columns asks for.
    if tables and not options and all(feature == datasets.Value("string") for feature in (features or {}).values()):
        return Contents(layout, None, sizes)
    return Contents(layout, Loader(builder.name, options, features.to_dict() if features else None), sizes)


def _configs(folder: str) -> Any:
    card, separate = Path(folder, "README.md"), Path(folder, ".huggingface.yaml")
    data = DatasetCard.load(card).data.to_dict() if card.exists() else {}
    data |= (separate.exists() and yaml.safe_load(separate.read_bytes())) or {}
    return MetadataConfigs.from_dataset_card_data(DatasetCardData(**data))


def _refuse_outside(named: Any) -> None:
    if isinstance(named, list | dict):
        for item in named.values() if isinstance(named, dict) else named:
            _refuse_outside(item)
    elif isinstance(named, str) and (
        "://" in named or "::" in named or os.path.isabs(named) or ".." in named.split("/")
    ):
        raise VerdictError(f"The dataset's card names files outside the dataset: {named!r}.")


def loaded_rows(name: str, loader: Loader, files: Sequence[str], label_names: bool, **overrides: Any) -> Iterator[Any]:
    """The rows that one of Datasets' own loaders gives for these files, read no further than they are asked for."""
    # A manifest can come from anywhere, and any other name would be looked up on the Hub.
    if loader.name not in _LOADERS or loader.options.keys() & _NOT_OPTIONS:
        raise VerdictError(f"{name} cannot be read with the loader {loader.name!r} and these options.")
    with TemporaryDirectory() as cache, _explain_errors(name, cache):
        options = loader.options | overrides
        if filters := options.get("filters"):
            options["filters"] = _filters_as_tuples(filters)
        features = loader.features and datasets.Features.from_dict(loader.features)
        paths = [file if "://" in file else glob.escape(file) for file in files]
        builder = datasets.load_dataset_builder(
            loader.name, data_files={"train": paths}, features=features, cache_dir=cache, **options
        )
        stream = builder.as_streaming_dataset("train")
        yield from _apply_features(_arrow_rows(stream), stream, label_names)


def _filters_as_tuples(filters: list[Any]) -> Any:
    """Turn each condition of a card's filters into a tuple, by which Arrow tells it from a group of them."""
    return tuple(filters) if isinstance(filters[0], str) else list(map(_filters_as_tuples, filters))


@contextmanager
def _explain_errors(name: str, scratch: str) -> Iterator[None]:
    """Turn the errors of pandas, Arrow and YAML, which Datasets passes on as they come, into ours."""
    try:
        yield
    except VerdictError:
        raise
    except Exception as error:
        problem = clip(redact(" ".join(str(error).replace(scratch, name).split())), 400).rstrip(".")
        raise VerdictError(f"Datasets cannot read {name} as its card says: {problem}.") from error
