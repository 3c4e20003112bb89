"""`verdict manifest`."""

import shlex
import sys
import time
from typing import Any

import click
from msgspec.structs import asdict

from inspect_verdict import cases
from inspect_verdict.base import count, listing
from inspect_verdict.cli.output import json_option, print_json
from inspect_verdict.render import one_line

_output_option = click.option("-o", "--output", required=True, metavar="FILE", help="The manifest to write.")
_split_option = click.option("--split", "splits", multiple=True, metavar="NAME", help="A split to use. Default: all.")


@click.group()
def manifest() -> None:
    """Freeze a dataset's splits into case identities and digests."""


@manifest.command()
@click.argument("source")
@_output_option
@click.option("--input", metavar="COL", help="The question, or chat messages. Without it, columns go by their names.")
@click.option("--target", multiple=True, metavar="COL", help="The accepted answer, or a list of them. Repeatable.")
@click.option("--target-pattern", metavar="REGEX", help="Keep this pattern's first group of the target.")
@click.option("--id", metavar="COL", help="The case id. Default: derived from the content.")
@click.option("--source-id", metavar="COL", help="The document or task that variants share.")
@click.option("--context", multiple=True, metavar="COL", help="Text that the answer should rest on. Repeatable.")
@click.option("--choices", multiple=True, metavar="COL", help="A list of options; or repeat it, one column each.")
@click.option(
    "--target-as",
    type=click.Choice(["letter", "index", "number", "text"]),
    help="How a target names its choice: index counts from 0, number from 1. Default: the way that fits every row.",
)
@click.option("--media", multiple=True, metavar="COL", help="Images or audio, as bytes or paths. Repeatable.")
@click.option("--tools", metavar="COL", help="The definitions of the tools that the model may call.")
@click.option("--expected-tool-calls", metavar="COL", help="The calls that the model should make.")
@click.option("--tag", "tags", multiple=True, metavar="COL", help="A column whose values are tags. Repeatable.")
@click.option("--metadata", multiple=True, metavar="COL", help="A column to keep with each case. Repeatable.")
@click.option("--json-column", "json_columns", multiple=True, metavar="COL", help="Read this column's text as JSON.")
@click.option("--conversation", metavar="COL", help="Rows that share this column's value are the turns of one case.")
@click.option(
    "--assertions/--no-assertions",
    default=None,
    help="Read columns such as must_contain as assertions. Default: if the source is a local file that has any.",
)
@click.option("--sheet", metavar="NAME", help="The sheet to read, in a workbook that has several.")
@_split_option
@click.option("--config", metavar="NAME", help="The dataset's config, where it has several.")
@click.option("--revision", metavar="REF", help="A branch, tag or commit on the Hub. The commit is recorded.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Stream the first N rows of each split.")
@click.option("--encoding", metavar="NAME", help="The text files' encoding, such as cp1252. Default: UTF-8.")
@click.option("--no-header", "header", flag_value=False, default=True, help="Name a table's columns 1, 2 and so on.")
@click.option("--name", help="The manifest's name. Default: the source's.")
@json_option
def build(source: str, output: str, splits: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Build a manifest from a Hub dataset, a data file, or a folder with files for each split.

    \b
    Example:
      verdict manifest build data/ -o cases.json --input question --target answer --source-id document
    """
    cases.check_destination(output, [source])
    settings = {key: options.pop(key) for key in ("config", "revision", "limit", "encoding", "header", "sheet")}
    name = options.pop("name")
    for key in ("target", "context", "choices"):
        options[key] = options[key][0] if len(options[key]) == 1 else options[key] or None
    columns, guesses = cases.choose_columns(source, splits, cases.DataSource(**settings), options)
    for line in guesses:
        click.echo(one_line(line), err=True)
    with _Progress() as progress:
        built = cases.CaseManifest.build(source, columns, splits, name=name, progress=progress, **settings)
    built.save(output)
    _describe(built, as_json)


@manifest.command()
@click.argument("file")
@click.option("--revision", metavar="REF", help="On the Hub, freeze this branch, tag or commit.")
@json_option
def update(file: str, revision: str | None, as_json: bool) -> None:
    """Build a manifest again from its own source and columns, and print what changed.

    \b
    Example:
      verdict manifest update cases.json
    """
    before = cases.CaseManifest.load(file)
    with _Progress() as progress:
        after = before.updated(revision, progress)
    after.save(file)
    if unread := cases.unread_assertions(after):
        advice = "To check them, build the manifest again with --assertions."
        click.echo(one_line(f"Not read as assertions: {listing(unread)}. {advice}"), err=True)
    changes = before.diff(after)
    if as_json:
        digests = {"old_digest": before.digest, "new_digest": after.digest}
        print_json({"same": changes.same, "exit_code": 0, **digests, **asdict(changes)})
    else:
        _print_changes(
            changes, f"{file} is up to date" if changes.same else f"{file} now has the digest {after.digest}", False
        )


@manifest.command()
@click.argument("file")
@json_option
def show(file: str, as_json: bool) -> None:
    """Print a manifest's digest, source and splits.

    \b
    Example:
      verdict manifest show cases.json
    """
    _describe(cases.CaseManifest.load(file), as_json)


@manifest.command()
@click.argument("file")
@click.option("--source", metavar="SOURCE", help="Check this copy of the data in place of the manifest's source.")
@click.option("--revision", metavar="REF", help="Check this branch, tag or commit in place of the frozen commit.")
@_split_option
@json_option
def verify(file: str, source: str | None, revision: str | None, splits: tuple[str, ...], as_json: bool) -> int:
    """Is the source still what was frozen? Exit 0 if so, 1 if it differs, 2 on an error.

    \b
    Example:
      verdict manifest verify cases.json
    """
    frozen = cases.CaseManifest.load(file)
    with _Progress() as progress:
        changes = frozen.verify(source, splits=splits, revision=revision, progress=progress)
    checked = source or (f"{frozen.source.hub} at {revision}" if revision else frozen.source)
    size = count(sum(len(frozen.splits[split]) for split in set(splits or frozen.splits)), "case")
    headline = f"{checked} holds the {size} of {file}" if changes.same else f"{checked} is not what {file} froze"
    code = _print_changes(changes, headline, as_json, digest=frozen.digest)
    if not changes.same:
        click.echo(one_line(f"To freeze what it holds now: {_build_command(frozen, file, source, revision)}"), err=True)
    return code


def _build_command(frozen: "cases.CaseManifest", file: str, source: str | None, revision: str | None) -> str:
    """The `manifest build` command that has this manifest's source, columns and splits."""
    own = frozen.source
    location = own.hub if own.hub and own.within in (None, ".") else own.location
    words = ["verdict", "manifest", "build", source or location or "SOURCE", "-o", file]
    settings: dict[str, object] = {
        "config": own.config,
        "revision": None if source else revision or own.commit,
        "splits": (*frozen.splits,),
    }
    settings |= {"limit": own.limit, "encoding": own.encoding, "sheet": own.sheet}
    settings |= asdict(frozen.columns) if frozen.columns else {}
    words += ["--assertions"] if settings.pop("assertions", False) else []
    for option in build.params:
        given = settings.get(str(option.name))
        given = given if given or given == "" else ()
        words += (
            word for value in (given if isinstance(given, tuple) else [given]) for word in (option.opts[0], str(value))
        )
    return shlex.join(words if own.header else [*words, "--no-header"])


@manifest.command()
@click.argument("old")
@click.argument("new")
@json_option
def diff(old: str, new: str, as_json: bool) -> int:
    """List the cases added, removed, changed, moved and renamed. Exit 0 if none, 1 if any, 2 on an error.

    \b
    Example:
      verdict manifest diff old.json cases.json
    """
    before, after = cases.CaseManifest.load(old), cases.CaseManifest.load(new)
    changes = before.diff(after)
    headline = f"{old} and {new} hold {'the same' if changes.same else 'different'} cases"
    return _print_changes(changes, headline, as_json, old_digest=before.digest, new_digest=after.digest)


@manifest.command()
@click.argument("file")
@_output_option
@click.option("--size", required=True, type=click.IntRange(1), metavar="N", help="The cases wanted in each split.")
@click.option("--seed", default=0, show_default=True, help="The same seed draws the same cases.")
@_split_option
@json_option
def subset(file: str, output: str, size: int, seed: int, splits: tuple[str, ...], as_json: bool) -> None:
    """Draw a smaller manifest at random, keeping each source's cases together.

    \b
    Example:
      verdict manifest subset cases.json -o smoke.json --size 20
    """
    cases.check_destination(output, [file])
    drawn = cases.CaseManifest.load(file).subset(size, seed, splits)
    drawn.save(output)
    _describe(drawn, as_json)


@manifest.command()
@click.argument("file")
@click.argument("destination")
@click.option(
    "--with-data", is_flag=True, help="Also upload the local data files, whole, and point the manifest there."
)
@click.option("--public", is_flag=True, help="If the repository has to be created, make it public.")
@json_option
def push(file: str, destination: str, with_data: bool, public: bool, as_json: bool) -> None:
    """Share a manifest on the Hub. DESTINATION is OWNER/NAME, or hf://datasets/OWNER/NAME/PATH.json.

    \b
    Example:
      verdict manifest push cases.json my-team/evals
    """
    frozen = cases.CaseManifest.load(file)
    url = frozen.push(destination, with_data=with_data, public=public)
    if not with_data and not frozen.source.hub and "://" not in (frozen.source.path or ""):
        click.echo("The data stays here: others need -T source=COPY. --with-data uploads it.", err=True)
    if as_json:
        print_json({"digest": frozen.digest, "url": url})
    else:
        click.echo(one_line(url))


def _describe(frozen: "cases.CaseManifest", as_json: bool) -> None:
    sizes = {split: len(entries) for split, entries in frozen.splits.items()}
    sources = {split: len({case.source for case in entries}) for split, entries in frozen.splits.items()}
    if as_json:
        about = {"name": frozen.name, "source": frozen.source, "columns": frozen.columns, "subset": frozen.drawn}
        print_json({"digest": frozen.digest, "splits": sizes, "sources": sources, **about})
        return
    lines = [f"source: {frozen.source}"]
    if frozen.source.limit:
        lines.append(f"limit: the first {count(frozen.source.limit, 'row')} of each split")
    if frozen.drawn:
        lines.append(f"subset: drawn from {frozen.drawn.of[:12]} with seed {frozen.drawn.seed}")
    lines += (f"{split}: {count(sizes[split], 'case')} from {count(sources[split], 'source')}" for split in sizes)
    _print(f"manifest {frozen.name}, digest {frozen.digest}", lines)


def _print_changes(changes: "cases.Changes", headline: str, as_json: bool, **digests: str) -> int:
    code = 0 if changes.same else 1
    if as_json:
        print_json({"same": changes.same, "exit_code": code, **digests, **asdict(changes)})
    else:
        _print(headline, [f"{len(names):,} {kind}: {listing(names, 10)}" for kind, names in changes.by_kind().items()])
    return code


def _print(headline: str, lines: list[str]) -> None:
    click.echo("\n  ".join(map(one_line, [headline, *lines])))


class _Progress:
    """Rows read, on standard error, once work has taken a while: in place on a terminal, else a line now and then."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (1 if self._terminal else 5)

    def __enter__(self) -> "_Progress":
        return self

    def __call__(self, split: str, rows: int) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + (0.1 if self._terminal else 10)
            line = one_line(f"reading {split}: {rows:,} rows")
            click.echo(f"\r{line}\x1b[K" if self._terminal else line, err=True, nl=not self._terminal)

    def __exit__(self, *error: object) -> None:
        if self._terminal:
            click.echo("\r\x1b[K", err=True, nl=False)
