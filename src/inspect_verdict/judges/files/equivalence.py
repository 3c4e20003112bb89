"""Whether two files say the same thing, layout aside."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from inspect_verdict.base import DECODER

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


class MalformedFile(ValueError):
    """The content is not of the format that its name promises."""


def canonical_form(name: str, content: bytes, *, xml_order: bool = True) -> object:
    """Parse a file, by the format that its name gives, into a value that is the same in any layout."""
    readers: dict[str, Callable[[bytes], object]] = {
        ".json": lambda data: DECODER.decode(data.decode("utf-8-sig")),
        ".yaml": _yaml,
        ".yml": _yaml,
        ".toml": _toml,
        ".xml": lambda data: _element(parse_xml(data), xml_order),
        ".py": _python,
    }
    try:
        return readers.get(PurePosixPath(name).suffix.lower(), _words)(content)
    except (ValueError, SyntaxError, RecursionError) as error:
        raise MalformedFile(" ".join(str(error).split())) from error


def parse_xml(content: bytes) -> "Element":
    """Parse XML, refusing entity declarations, which can expand without limit."""
    from xml.etree.ElementTree import fromstring

    if b"<!ENTITY" in content:
        raise ValueError("it declares XML entities")
    return fromstring(content)


def _element(element: "Element", ordered: bool) -> list[object]:
    children = [[_element(child, ordered), (child.tail or "").split()] for child in element]
    text = (element.text or "").split()
    return [element.tag, sorted(element.attrib.items()), text, children if ordered else sorted(children, key=repr)]


def _yaml(content: bytes) -> object:
    import yaml

    try:
        return list(yaml.safe_load_all(content))
    except yaml.YAMLError as error:
        raise ValueError(error) from error


def _toml(content: bytes) -> object:
    import tomllib

    return tomllib.loads(content.decode("utf-8-sig"))


def _python(content: bytes) -> list[object]:
    """The syntax tree, with each run of top-level imports in one order unless order decides what a name means."""
    import ast
    from itertools import groupby

    statements: list[object] = []
    for imports, group in groupby(ast.parse(content).body, lambda node: isinstance(node, ast.Import | ast.ImportFrom)):
        nodes = list(group)
        if not imports:
            statements += map(ast.dump, nodes)
            continue
        bindings = [
            (alias.asname or alias.name, getattr(node, "module", None), getattr(node, "level", None), alias.name)
            for node in nodes
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        ]
        names = [binding[0] for binding in bindings]
        shadows = "*" in names or len(set(names)) < len(names)
        statements.append(bindings if shadows else sorted(bindings, key=repr))
    return statements


def _words(content: bytes) -> object:
    # In a binary file, a byte that looks like a space is data.
    return content if b"\0" in content else re.findall(rb"\S+", content.removeprefix(b"\xef\xbb\xbf"))
