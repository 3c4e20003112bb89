"""Judges that compare the workspace with a folder of reference files."""

from collections.abc import Callable
from hashlib import sha256

from inspect_verdict.base import VerdictError, count, digest_of, files_under, listing, read_bytes, same_value
from inspect_verdict.judges.files.equivalence import MalformedFile, canonical_form
from inspect_verdict.judges.files.workspace import read_workspace_file
from inspect_verdict.judges.options import Text, validate_options
from inspect_verdict.judging import Description, Judge, Judgment, Trial

_IGNORED = frozenset({".git", "__pycache__", ".DS_Store"})


@validate_options
def reference_tree(reference: Text, per_case: bool = False) -> Judge:
    """Passes when the workspace has every file of the folder `reference`, byte for byte. The score is their share.

    Args:
        reference: A local folder.
        per_case: Whether it holds one folder for each case id.
    """
    return _tree_judge("reference_tree", reference, {"per_case": per_case}, lambda name, wanted, found: wanted == found)


@validate_options
def equivalent_files(reference: Text, per_case: bool = False, xml_order: bool = True) -> Judge:
    """Passes when the workspace has every file of a folder, with the same meaning.

    JSON, YAML, TOML, XML and Python are parsed, and other text is compared word by word.

    Args:
        reference: A local folder.
        per_case: Whether it holds one folder for each case id.
        xml_order: Whether the order of XML elements matters.
    """

    def same(name: str, wanted: bytes, found: bytes) -> bool:
        try:
            expected = canonical_form(name, wanted, xml_order=xml_order)
        except MalformedFile as error:
            raise VerdictError(f"The reference file {name} is malformed: {error}.") from error
        try:
            return wanted == found or same_value(expected, canonical_form(name, found, xml_order=xml_order))
        except MalformedFile:
            return False

    return _tree_judge("equivalent_files", reference, {"per_case": per_case, "xml_order": xml_order}, same)


def _tree_judge(
    name: str, reference: str, options: dict[str, bool], same: Callable[[str, bytes, bytes], bool]
) -> Judge:
    # The files are configuration: read once, and described by their content rather than by where they lie.
    paths = [path for path in files_under(reference) or () if _IGNORED.isdisjoint(path.split("/"))]
    files = {path: read_bytes(f"{reference}/{path}") for path in paths}
    digest = digest_of({path: sha256(content).hexdigest() for path, content in files.items()})
    trees: dict[str, dict[str, bytes]] = {}
    for path, content in files.items():
        folder, _, rest = path.partition("/") if options["per_case"] else ("", "", path)
        if rest:
            trees.setdefault(folder, {})[rest] = content

    async def judge(trial: Trial) -> Judgment:
        folder = trial.case.id if options["per_case"] else ""
        if not (tree := trees.get(folder)):
            return Judgment.abstain(f"There are no reference files in {reference.rstrip('/')}/{folder}.")
        faults: dict[str, list[str]] = {"Missing": [], "Different": []}
        for path, wanted in tree.items():
            if (found := await read_workspace_file(trial, path)) is None:
                faults["Missing"].append(path)
            elif not same(path, wanted, found):
                faults["Different"].append(path)
        matching = len(tree) - sum(map(len, faults.values()))
        details = "".join(f" {fault}: {listing(names, 10)}." for fault, names in faults.items() if names)
        reasoning = f"The workspace matches {matching:,} of {count(len(tree), 'reference file')}.{details}"
        return Judgment.of(matching == len(tree), reasoning, score=matching / len(tree))

    return Judge(Description(name, 1, {**options, "reference": digest}), judge)
