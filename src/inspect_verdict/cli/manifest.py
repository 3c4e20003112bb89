"""`verdict manifest`."""

from typing import TYPE_CHECKING, Any

import click

from inspect_verdict.base.text import count
from inspect_verdict.cli.output import json_option, print_json
from inspect_verdict.render.plain import one_line

if TYPE_CHECKING:
    from inspect_verdict.cases.manifest import CaseManifest


@click.group()
def manifest() -> None:
    """Freeze a dataset's splits into case identities and digests."""


@manifest.command()
@click.argument("source")
@click.option("-o", "--output", required=True, metavar="FILE", help="The manifest to write.")
@click.option("--input", required=True, metavar="COL", help="The question or prompt.")
@click.option("--target", metavar="COL", help="The accepted answer.")
@click.option("--target-pattern", metavar="REGEX", help="Keep this pattern's first group of the target.")
@click.option("--id", metavar="COL", help="The case id. Default: derived from the content.")
@click.option("--source-id", metavar="COL", help="The document or task that variants share.")
@click.option("--context", metavar="COL", help="Text that the answer should rest on.")
@click.option("--choices", metavar="COL", help="The options of a multiple-choice question.")
@click.option("--tag", "tags", multiple=True, metavar="COL", help="A column whose values are tags.")
@click.option("--metadata", multiple=True, metavar="COL", help="A column to keep with each case.")
@click.option("--split", "splits", multiple=True, metavar="NAME", help="A split to freeze. Default: all.")
@json_option
def build(source: str, output: str, splits: tuple[str, ...], as_json: bool, **columns: Any) -> None:
    """Build a manifest from a data file, or a folder with one file for each split."""
    from inspect_verdict.cases.manifest import CaseManifest
    from inspect_verdict.cases.mapping import Columns

    built = CaseManifest.build(source, Columns(**columns), splits)
    built.save(output)
    _describe(built, as_json)


@manifest.command()
@click.argument("file")
@json_option
def show(file: str, as_json: bool) -> None:
    """Print a manifest's digest and splits."""
    from inspect_verdict.cases.manifest import CaseManifest

    _describe(CaseManifest.load(file), as_json)


def _describe(frozen: "CaseManifest", as_json: bool) -> None:
    if as_json:
        print_json({"digest": frozen.digest, "splits": {name: len(cases) for name, cases in frozen.splits.items()}})
        return
    click.echo(one_line(f"manifest {frozen.name}, digest {frozen.digest}"))
    for name, cases in frozen.splits.items():
        sources = len({case.source for case in cases})
        click.echo("  " + one_line(f"{name}: {count(len(cases), 'case')} from {count(sources, 'source')}"))
