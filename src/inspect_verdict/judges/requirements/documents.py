"""Reading the requirements in a Markdown document."""

import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import PurePath
from typing import get_args

from inspect_verdict.base import Location, VerdictError, read_bytes
from inspect_verdict.judges.requirements import wording
from inspect_verdict.judges.requirements.markdown import Block, read_blocks
from inspect_verdict.judges.requirements.reader import StatementReader
from inspect_verdict.judges.requirements.wording import Notation
from inspect_verdict.judging import Requirement, Source, check_choice

MAX_DOCUMENT = 2**20


def read_requirements(path: Location, notation: Notation | None = None) -> list[Requirement]:
    """Read the requirements in a Markdown file.

    Args:
        path: The file, in UTF-8.
        notation: "ears" or "rfc2119". By default, the document's own words tell which it uses.
    """
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise VerdictError(f"{path} is not UTF-8 text. Save it as Markdown, in UTF-8.") from error
    return parse_requirements(text, notation, str(path))


def parse_requirements(text: str, notation: Notation | None = None, name: str = "document") -> list[Requirement]:
    """Read the requirements in Markdown text. One `VerdictError` gives the line of each malformed entry.

    Args:
        text: The document.
        notation: "ears" or "rfc2119". By default, the document's own words tell which it uses.
        name: What messages and each requirement's source call the document.
    """
    if len(text) > MAX_DOCUMENT:
        raise VerdictError(f"{name} is longer than {MAX_DOCUMENT:,} characters. Split it.")
    if "\0" in text:
        raise VerdictError(f"{name} is not UTF-8 text. Save it as Markdown, in UTF-8.")
    text = re.sub(r"\r\n?", "\n", text)
    blocks = read_blocks(text)
    notation = notation or _notation(blocks, name)
    check_choice("notation", notation, get_args(Notation))
    reader = StatementReader(notation)
    reader.document(blocks)
    statements = reader.with_ids()
    if problems := sorted(reader.problems.items()):
        more = f" And {len(problems) - 10:,} more." if len(problems) > 10 else ""
        raise VerdictError(" ".join(f"{name}:{line}: {problem}." for line, problem in problems[:10]) + more)
    source = Source(PurePath(name).name, sha256(text.encode()).hexdigest())
    return [statement.requirement(notation, source) for statement in statements]


def _notation(blocks: Sequence[Block], name: str) -> Notation:
    texts = [part.text for block in blocks for part in block.walk() if part.kind != "heading"]
    if not any(map(wording.shalls, texts)):
        texts += [block.text for block in blocks if block.kind == "heading"]
    if {word for text in texts for word in wording.keywords(text)} <= {"SHALL", "SHALL NOT"}:
        return "ears"
    if all(word == "SHALL" for text in texts for word in wording.shalls(text)):
        return "rfc2119"
    raise VerdictError(f'{name} uses both "shall" and RFC 2119\'s keywords. Set notation to ears or rfc2119.')
