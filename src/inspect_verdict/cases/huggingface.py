"""The one importer of Hugging Face Datasets."""

from collections.abc import Iterable
from typing import Any

import datasets

from inspect_verdict.cases.tables import Row


def parquet_rows(path: str) -> Iterable[Row]:
    rows: Iterable[Row] = datasets.load_dataset("parquet", data_files=path, split="train", streaming=True)
    return rows


def to_dataset(table: Any) -> Any:
    """A `datasets.Dataset` over an Arrow table."""
    return datasets.Dataset(table)
