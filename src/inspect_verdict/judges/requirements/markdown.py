"""A Markdown document as a tree of text blocks, each with its line.

Inside a block's text, control characters stand for bold and for the edges of code; `plain` removes them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TYPE_CHECKING, Literal

from inspect_verdict.base import VerdictError

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

BOLD, CODE, _CODE_SPACE = "\x01", "\x02", "\x03"
_DEEPEST = 100
_PLAIN = str.maketrans({BOLD: None, CODE: "`", _CODE_SPACE: " "})
_BARE_KEYWORD = re.compile(r"(?:MUST|SHALL|SHOULD|MAY|REQUIRED|RECOMMENDED|OPTIONAL|NOT| )+")
_HTML = re.compile(r"(?s)<!--.*?(?:-->|\Z)|</?[a-zA-Z][^<>]*>")
_LINE_BREAK = re.compile(r"(?i)<br\s*/?>")
_STYLE_TAG = re.compile(r"(?is)<!--.*|</?(?:a|b|i|u|em|strong|span|sub|sup|code|kbd|mark)\b.*")


@dataclass
class Block:
    """A heading, paragraph, list or list item of a document.

    A list has items as `children`; an item has its own text, and the blocks under it.

    `stray` is code that may not have been meant as code: indented, or after a fence that is never closed.
    `exhibit` is the code, table, quotation or paragraph that a closing colon introduces.
    """

    kind: Literal["heading", "paragraph", "list", "item", "stray"]
    line: int
    text: str = ""
    level: int = 0
    children: "list[Block]" = field(default_factory=list)
    exhibit: str = ""

    def walk(self) -> "Iterator[Block]":
        yield self
        for child in self.children:
            yield from child.walk()


def plain(text: str) -> str:
    """Remove the control characters from a block's text, and collapse its spaces."""
    return " ".join(text.translate(_PLAIN).split())


def read_blocks(text: str) -> list[Block]:
    """Parse a Markdown document into its top-level blocks."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    source = re.sub("[\x00-\x03]", " ", text).replace("\xa0", " ")
    tokens = MarkdownIt("js-default", {"html": True, "maxNesting": _DEEPEST}).parse(source)
    # The parser leaves out whatever lies deeper than its limit.
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        raise VerdictError(f"The document's lists or quotations are nested more than {_DEEPEST // 2 - 1} deep.")
    return list(_blocks(SyntaxTreeNode(tokens)))


def _blocks(parent: "SyntaxTreeNode") -> Iterator[Block]:
    for node, following in zip_longest(parent.children, parent.children[1:]):
        first, last = node.map or (0, 0)
        line = first + 1
        if node.type == "heading" and node.markup.startswith("-") and re.search(r"[.!]$", _text(node)):
            # A rule straight under a sentence makes it a heading, which its writer never meant.
            yield Block("paragraph", line, _text(node))
        elif node.type == "heading":
            yield Block("heading", line, _text(node), int(node.tag[1]))
        elif node.type == "paragraph":
            text = _text(node)
            introduces = following is not None and plain(text).endswith(":")
            yield Block("paragraph", line, text, exhibit=_exhibit(following) if introduces else "")
        elif node.type in ("bullet_list", "ordered_list"):
            yield Block("list", line, children=list(_blocks(node)))
        elif node.type == "list_item":
            inside = list(_blocks(node))
            own = inside.pop(0) if inside and inside[0].kind == "paragraph" else Block("paragraph", line)
            yield Block("item", line, re.sub(r"^\[[ xX]\]\s+", "", own.text), children=inside, exhibit=own.exhibit)
        elif node.type == "tr":
            cells = [text for cell in node.children if (text := _text(cell))]
            yield Block("paragraph", line, " | ".join(cells))
        elif node.type == "html_block":
            yield Block("paragraph", line, _HTML.sub(lambda tag: "\n" * tag[0].count("\n") or " ", node.content))
        elif node.type == "code_block":
            if re.match(r"\s*(?:[-*+]|\d+[.)])\s", node.content):
                yield Block("stray", line, node.content)
        elif node.type == "fence":
            if last - first < len(node.content.splitlines()) + 2:
                yield Block("stray", line, node.content)
        elif node.type != "thead":
            yield from _blocks(node)


def _exhibit(node: "SyntaxTreeNode") -> str:
    if node.type in ("fence", "code_block"):
        return CODE + node.content.strip() + CODE
    if node.type == "table":
        return "; ".join(" | ".join(map(_text, row.children)) for part in node.children for row in part.children)
    if node.type == "blockquote":
        return " ".join(part.text for block in _blocks(node) for part in block.walk())
    return _text(node) if node.type == "paragraph" else ""


def _text(node: "SyntaxTreeNode") -> str:
    if node.type == "code_inline":
        # Some documents set the keywords themselves in code type.
        bare = _BARE_KEYWORD.fullmatch(node.content)
        return node.content if bare else CODE + node.content.replace(" ", _CODE_SPACE) + CODE
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type == "html_inline":
        # Any other tag is more likely a placeholder, as in "shall greet <name>".
        return " " if _LINE_BREAK.match(node.content) else "" if _STYLE_TAG.match(node.content) else node.content
    if node.type == "s":
        return ""
    if node.type == "text":
        return node.content
    inner = "".join(map(_text, node.children))
    return BOLD + inner + BOLD if node.type == "strong" else inner
