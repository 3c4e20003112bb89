"""Finding the splits of a source, and their rows."""

from collections.abc import Iterable
from pathlib import Path

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.cases.tables import TEXT_TABLES, Row, read_rows

_SUFFIXES = (*TEXT_TABLES, ".parquet")


def split_files(source: Path) -> dict[str, Path]:
    """One file is the split `test`; in a folder each data file is the split that it is named after."""
    if source.is_file():
        return {"test": source}
    if not source.is_dir():
        raise VerdictError(f"{source}: no such file or folder.")
    files: dict[str, Path] = {}
    for file in sorted(source.iterdir()):
        if file.suffix.lower() in _SUFFIXES and files.setdefault(file.stem, file) != file:
            raise VerdictError(f"{files[file.stem]} and {file} both hold the split {file.stem!r}. Keep one.")
    if not files:
        raise VerdictError(f"{source} holds no {', '.join(_SUFFIXES)} file.")
    return files


def file_rows(file: Path) -> Iterable[tuple[str, Row]]:
    if file.suffix.lower() != ".parquet":
        return read_rows(file)
    from inspect_verdict.cases.huggingface import parquet_rows

    return ((f"{file}, row {number}", row) for number, row in enumerate(parquet_rows(str(file)), 1))
