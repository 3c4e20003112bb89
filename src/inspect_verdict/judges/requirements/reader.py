"""Finding the statements among a document's blocks: headed entries, lists, tables and sentences in prose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from inspect_verdict.base import clip
from inspect_verdict.judges.requirements import wording
from inspect_verdict.judges.requirements.markdown import BOLD, CODE, Block, plain
from inspect_verdict.judges.requirements.passages import ID, Passage, passages
from inspect_verdict.judges.requirements.wording import Notation, is_statement
from inspect_verdict.judging import Requirement, Rfc2119, Source

_ENTRY = re.compile(r"(?i)(UC\d+-(?:AC|RULE)-?\d+|RULE-\d+)(?:[:.]?$|(?:[:.]\s|\s)[\s:\u2013\u2014-]*(.*))")
_NEARLY_AN_ENTRY = re.compile(r"UC[\W_]?\w{0,3}[\W_]{0,3}(?:AC|RULE)(?![A-Za-z]{2})|UC\d+-\w|RULE(?:[-_]|\s?\d)")
_NAMED_SECTION = re.compile(rf"\[?({ID})\]?(?:[:\s]|$)")
_NUMBERED_SECTION = re.compile(r"(?i)requirement\s+(\d+(?:\.\d+)*)\b")
_SURELY_AN_ID = re.compile(r"(?:REQ|RULE|AC|N?FR)[-\d]|UC\d+-")
_OPENS_LIKE_EARS = re.compile(r"(?:WHEN|WHILE|WHERE|IF)\b")
_CONDITION = re.compile(r"(?i)(?:when|while|where|if|unless)\b")
_SCENARIO_STEP = re.compile(rf"(?:{BOLD}(?i:(given|when|then|and|but)):?{BOLD}|(GIVEN|WHEN|THEN|AND|BUT)\b)")
_MISCASED = re.compile(r"\b(?:[Mm]ust|[Ss]hall)\b")
_NEEDS = {"ears": 'the word "shall"', "rfc2119": "an upper-case keyword such as MUST, SHOULD or MAY"}


@dataclass
class _Statement:
    """A requirement as it is being read. One that the document gives no `id` is numbered after `prefix`."""

    line: int
    text: str
    context: str = ""
    id: str = ""
    prefix: str = ""
    reason: str = ""
    applies_when: str = ""
    exhibit: str = ""
    scenarios: str = ""

    def requirement(self, notation: Notation, source: Source) -> Requirement:
        text = plain(f"{self.text} {self.exhibit}")
        ears = notation == "ears"
        form = wording.ears_pattern(text) if ears else Rfc2119(wording.strongest_keyword(self.text), self.reason)
        context = plain(f"{self.context} Reason: {self.reason}" if ears and self.reason else self.context)
        return Requirement(self.id, text + self.scenarios, "1", form, source, self.applies_when, context)


class StatementReader:
    """Collects a document's statements and, by line, the problems of those that are malformed."""

    def __init__(self, notation: Notation) -> None:
        self.notation: Notation = notation
        self.statements: list[_Statement] = []
        self.problems: dict[int, str] = {}
        self._default_prefix = "AC-" if notation == "ears" else "RULE-"
        self._section_start = 0

    def document(self, blocks: Sequence[Block]) -> None:
        for stray in (part for block in blocks for part in block.walk() if part.kind == "stray"):
            if is_statement(stray.text, self.notation):
                self.problems.setdefault(
                    stray.line, "this reads as code but holds requirements; unindent it or close its fence"
                )
        prefixes: dict[int, str] = {}
        titles: dict[int, str] = {}
        owners: dict[int, _Statement] = {}
        sections = _sections(blocks)
        for (heading, body), (following, _) in zip(sections, [*sections[1:], sections[0]], strict=True):
            title = plain(heading.text)
            titles = {level: above for level, above in titles.items() if 0 < level < heading.level}
            titles[heading.level] = clip(title, 200)
            prefixes = {level: prefix for level, prefix in prefixes.items() if level < heading.level}
            self._section_start = len(self.statements)
            owners = {level: owner for level, owner in owners.items() if 0 < level < heading.level}
            scenarios = [block for block in body if self._is_scenario(block)]
            prose = [block for block in body if not self._is_scenario(block)]
            if scenarios and (owners or any(is_statement(block.text, self.notation) for block in prose)):
                body = prose
            else:
                scenarios = []
            if entry := _ENTRY.fullmatch(title):
                self._entry(heading.line, entry[1].upper(), entry[2] or "", body)
                self._add_scenarios(heading, scenarios, owners)
                continue
            if _NEARLY_AN_ENTRY.match(title):
                self.problems.setdefault(
                    heading.line, f"{clip(title, 40)!r} is not a heading like UC1-AC2, RULE-3 or UC1-RULE4"
                )
                continue
            if named := _NAMED_SECTION.match(title):
                prefixes[heading.level] = f"{named[1]}."
            elif numbered := _NUMBERED_SECTION.match(title):
                prefixes[heading.level] = f"R{numbered[1]}-{self._default_prefix[:-1]}"
            if len(title.split()) > 3 and not title.endswith("?") and is_statement(heading.text, self.notation):
                self._prose([Block("paragraph", heading.line, heading.text)], "")
            elif is_statement(heading.text, self.notation) and self._opens_with_bare_list(body):
                # A heading such as "MUST" over a list of things to do.
                body = [Block("paragraph", heading.line, f"{heading.text}:"), *body]
            self._prose(body, ", ".join(list(titles.values())[-2:]), criteria="acceptance criteria" in title.lower())
            self._add_scenarios(heading, scenarios, owners)
            found = self.statements[self._section_start :]
            for statement in found:
                statement.prefix = prefixes[max(prefixes)] if prefixes else self._default_prefix
            if named and len(found) == 1:
                found[0].id = found[0].id or named[1]
            elif named and not found and _SURELY_AN_ID.match(title) and following.level <= heading.level:
                self._report_missing_statement(heading.line, named[1])

    def _is_scenario(self, block: Block) -> bool:
        """Whether a block lists the steps of one example, as OpenSpec writes them: WHEN this, THEN that."""
        steps = [_SCENARIO_STEP.match(item.text) for item in block.children]
        words = [(step[1] or step[2]).upper() for step in steps if step]
        if not steps or len(words) < len(steps):
            return False
        # "WHEN x THEN the system SHALL y" is a criterion of its own, and a bare "WHEN x" is one that lacks its SHALL.
        stated = any(is_statement(item.text, self.notation) for item in block.children)
        return "THEN" in words or (not stated and all(step and step[1] for step in steps))

    def _add_scenarios(self, heading: Block, scenarios: Sequence[Block], owners: dict[int, _Statement]) -> None:
        """Make a section's scenarios part of its first statement or, if it has none, that of the section above."""
        own = self.statements[self._section_start :]
        if own:
            owners[heading.level] = own[0]
        for scenario in scenarios:
            if not owners:
                self._report_missing_statement(scenario.line, "this scenario")
                continue
            steps = "; ".join(plain(step.text) for step in scenario.walk() if step.text)
            owners[max(owners)].scenarios += f" {'Scenario' if own else plain(heading.text)}: {steps.rstrip('.')}."

    def _opens_with_bare_list(self, body: Sequence[Block]) -> bool:
        items = body[0].children if body and body[0].kind == "list" else ()
        return any(not is_statement(item.text, self.notation) for item in items)

    def _entry(self, line: int, id: str, title: str, body: Sequence[Block]) -> None:
        """A headed entry is one statement, with whatever list it introduces and its labelled lines."""
        parts = [part for block in body for part in _passages_below(block)]
        texts = [part for part in parts if part.label == "text"]
        if not texts or not is_statement(texts[0].text, self.notation):
            self._report_missing_statement(texts[0].line if texts else line, id)
            return
        first, rest = texts[0], texts[1:]
        statement = _Statement(line, first.text, title, id)
        if plain(first.text).endswith(":") and rest:
            statement.text += " " + "; ".join(part.text for part in rest)
        elif second := next((part for part in rest if is_statement(part.text, self.notation)), None):
            self.problems.setdefault(second.line, f"{id} has a second statement, which needs a heading of its own")
        elif self.notation == "ears" and not re.search(r"[.!?][\"')\u201d`]*$", plain(first.text)):
            self.problems.setdefault(
                first.line, f"the statement of {id} does not end in a full stop, so it may be cut short"
            )
        else:
            statement.context = " ".join([f"{title}." if title and rest else title, *(part.text for part in rest)])
        self.statements.append(statement)
        self._exhibit(next((block.exhibit for block in body if block.exhibit), ""))
        for part in parts:
            self._annotate(part)
        if self.notation == "rfc2119" and not statement.reason:
            self.problems.setdefault(line, f"{id} needs a **Reason:**")

    def _prose(self, blocks: Sequence[Block], context: str, criteria: bool = False) -> None:
        for position, block in enumerate(blocks):
            if block.kind == "paragraph":
                following = [after for after in blocks[position + 1 : position + 2] if after.kind == "list"]
                self._text(block, context, following if plain(block.text).endswith(":") else ())
                criteria = criteria or plain(block.text).lower().rstrip(":") == "acceptance criteria"
            elif block.kind == "list":
                lead = plain(blocks[position - 1].text) if position and blocks[position - 1].kind == "paragraph" else ""
                introduced = lead.endswith(":")
                completes = introduced and is_statement(lead, self.notation)
                before = len(self.statements)
                self._list(block, _within(context, lead) if introduced else context, criteria, completes)
                if introduced and not completes and _CONDITION.match(lead):
                    for statement in self.statements[before:]:
                        statement.text = f"{lead} {statement.text}"

    def _list(self, block: Block, context: str, criteria: bool, completes: bool) -> None:
        """`completes` says that the list is the rest of the statement before it."""
        states = [is_statement(item.text, self.notation) for item in block.children]
        all_must_state = self.notation == "ears" and not completes and (criteria or any(states))
        for item, stated in zip(block.children, states, strict=True):
            lists = [child for child in item.children if child.kind == "list"]
            before = len(self.statements)
            self._text(item, context, lists)
            inner = _within(context, plain(item.text))
            for child in item.children:
                self._list(child, inner, False, stated) if child.kind == "list" else self._prose([child], inner)
            unlabelled = any(part.label == "text" for part in passages(item))
            # Beside items with keywords, a "must" in lower case is a slip, and would otherwise go unchecked.
            miscased = any(states) and not completes and _MISCASED.search(item.text)
            if (all_must_state or miscased) and unlabelled and len(self.statements) == before:
                self._report_missing_statement(item.line, "this criterion")

    def _text(self, block: Block, context: str, lists: Sequence[Block]) -> None:
        before = len(self.statements)
        for part in passages(block):
            if part.label == "text" or (part.label == "other" and is_statement(part.text, self.notation)):
                # An EARS criterion is a whole list item; prose is read sentence by sentence.
                whole = self.notation == "ears" and (block.kind == "item" or part.id)
                self._sentences(part, [part.text] if whole else wording.sentences(part.text), context)
            else:
                self._annotate(part)
        if len(self.statements) > before:
            below = (part for found in lists for part in _passages_below(found) if part.label in ("text", "other"))
            if rest := [part.text for part in below if not is_statement(part.text, self.notation)]:
                self.statements[-1].text += " " + "; ".join(rest)
            self._exhibit(block.exhibit)

    def _exhibit(self, exhibit: str) -> None:
        """Complete "MUST use this format:", which no grader can judge without the format."""
        latest = self.statements[-1]
        if plain(latest.text).endswith(":") and (exhibit.startswith(CODE) or not is_statement(exhibit, self.notation)):
            latest.exhibit = exhibit

    def _sentences(self, part: Passage, sentences: Sequence[str], context: str) -> None:
        found, line = [], part.line
        for position, sentence in enumerate(sentences):
            if is_statement(sentence, self.notation):
                around = " ".join(sentences[max(position - 3, 0) : position + 3]) if len(sentences) > 1 else ""
                found.append(_Statement(line, sentence, ": ".join(filter(None, (context, around)))))
            elif self.notation == "ears" and (
                _OPENS_LIKE_EARS.match(sentence.lstrip(BOLD)) or {"MUST", "MUST NOT"} & set(wording.keywords(sentence))
            ):
                self._report_missing_statement(line, "this criterion")
            line += sentence.count("\n")
        if part.id and not found and _SURELY_AN_ID.match(part.id):
            self._report_missing_statement(part.line, part.id)
        for number, statement in enumerate(found if part.id else (), 1):
            statement.id = part.id if len(found) == 1 else f"{part.id}.{number}"
        self.statements += found

    def _report_missing_statement(self, line: int, what: str) -> None:
        self.problems.setdefault(line, f"{what} needs a statement with {_NEEDS[self.notation]}")

    def _annotate(self, part: Passage) -> None:
        """Give the latest statement its reason or its applicability clause."""
        latest = self.statements[-1] if len(self.statements) > self._section_start else None
        if part.label == "applies_when":
            if latest is None or latest.applies_when or not plain(part.text):
                self.problems.setdefault(
                    part.line, '"Applies when:" needs a condition, and must follow a statement once'
                )
            else:
                latest.applies_when = plain(part.text)
        elif part.label == "reason" and latest:
            latest.reason = f"{latest.reason} {plain(part.text)}".strip()

    def with_ids(self) -> list[_Statement]:
        """The statements, with the next free number for each that the document left unnamed."""
        taken: dict[str, int] = {}
        for statement in self.statements:
            if statement.id in taken:
                self.problems.setdefault(
                    statement.line, f"{statement.id} is already used on line {taken[statement.id]}"
                )
            elif statement.id:
                taken[statement.id] = statement.line
        numbers: dict[str, Iterator[int]] = {}
        for statement in self.statements:
            if not statement.id:
                ids = (f"{statement.prefix}{number}" for number in numbers.setdefault(statement.prefix, count(1)))
                statement.id = next(id for id in ids if id not in taken)
        return self.statements


def _within(context: str, lead: str) -> str:
    return ": ".join(filter(None, (context, clip(lead, 300))))


def _sections(blocks: Sequence[Block]) -> list[tuple[Block, list[Block]]]:
    sections: list[tuple[Block, list[Block]]] = [(Block("heading", 1), [])]
    for block in blocks:
        if block.kind == "heading":
            sections.append((block, []))
        else:
            sections[-1][1].append(block)
    return sections


def _passages_below(block: Block) -> Iterator[Passage]:
    return (passage for part in block.walk() if part.kind != "stray" for passage in passages(part))
