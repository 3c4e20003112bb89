"""The one importer of Hugging Face Datasets."""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import datasets
from datasets.data_files import EmptyDatasetError, get_data_patterns, resolve_pattern, sanitize_patterns

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.cases.arrow import batch_rows, without_padding
from inspect_verdict.cases.values import decoded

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
    """Media stay as their stored bytes: decoding needs more libraries, and encoding again would change them."""
    rows: Iterator[Any]
    if isinstance(dataset, datasets.IterableDataset):
        rows = iter(dataset.decode(False) if dataset.features else dataset)
    else:
        rows = (row for batch in dataset.with_format("arrow").iter(1000) for row in batch_rows(batch))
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
        return decoded
    if isinstance(feature, Mapping):
        parts = {key: part for key, item in feature.items() if (part := _converter(item, label_names))}
        if parts:
            return lambda value: value and value | {key: parts[key](value[key]) for key in parts if key in value}
    elif hasattr(feature, "feature") and (each := _converter(feature.feature, label_names)):
        return lambda value: value and [each(item) for item in value]
    return None


def matching_files(folder: str, patterns: Any) -> dict[str, list[str]]:
    """Each split's files below `folder`, by a dataset card's `data_files`, or else by Datasets' naming rules."""
    try:
        splits = sanitize_patterns(patterns) if patterns else get_data_patterns(folder)
    except EmptyDatasetError:
        return {}
    except ValueError as error:
        raise VerdictError(f"The dataset's splits cannot be told: {error}") from error
    return {
        str(split): list(dict.fromkeys(os.path.relpath(file, folder) for glob in globs for file in _glob(glob, folder)))
        for split, globs in splits.items()
    }


def _glob(pattern: str, folder: str) -> list[str]:
    if "://" in pattern or os.path.isabs(pattern) or ".." in pattern.split("/"):
        raise VerdictError(f"The dataset's card names files outside the dataset: {pattern!r}.")
    try:
        return sorted(resolve_pattern(pattern, folder))
    except FileNotFoundError:
        return []
