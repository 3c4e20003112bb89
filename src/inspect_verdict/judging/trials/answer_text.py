"""What counts as a model's answer: its text without its thinking, and without what runs on after the end."""

import json
import re

_OPENING = (
    r"<(?:\w+:)?think(?:ing)?(?:\s[^<>]*)?>|\[THINK\]|\u25c1think\u25b7|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis|<\|channel>thought"
)
_CLOSING = (
    r"</(?:\w+:)?think(?:ing)?>|\[/THINK\]|\u25c1/think\u25b7|<\|(?:end_of_thought|END_THINKING)\|>"
    r"|<\|channel\|>final[^<]{0,20}(?:<\|constrain\|>\w+)?<\|message\|>|<channel\|>"
)
_TAG = re.compile(rf"(?i)(?=[<\[\u25c1])(?:(?P<opening>{_OPENING})|{_CLOSING})")
# These are also ordinary words and markup, so they mark thinking only at the very start.
_PREAMBLE = re.compile(
    r"(?s)\s*(?:<(reasoning|thoughts?|scratchpad)>.*?(?:</\1>|\Z)|analysis.*?assistantfinal"
    r"|Here is my thought process:.*?Here is my response:|Thinking\.\.\.\s.*?\.\.\.done thinking\.)"
)
_ANSWER_WRAPPER = re.compile(r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE)\|>")
_END_OF_TURN = re.compile(
    r"(?<![`\"'])(?:<\|(?:im_end|eot_id|endoftext|end_of_text|end|return)\|>|<end_of_turn>"
    r"|<\uff5cend\u2581of\u2581sentence\uff5c>)"
)
_FINAL_ANSWER = re.compile(
    r"(?im)(?P<hashes>^#### ?[-$]?\d[\d,.]*[ \t\r]*$)|^[*_ ]{0,4}(?:final )?answer[*_]{0,2}:"
    r"|\banswer is:? [$(*-]{0,3}[\d\\]|\\boxed\{"
)
_NEW_TURN = re.compile(r"(?m)^[#*\[ ]{0,6}(?:Q|Question|Problem|User|Human)(?:\*{0,2}:|\])")
_QUESTION = re.compile(r"\?[ \t\r]*\n")
RETRACTION = re.compile(
    r"(?i)\bwait[,.!]|\b(?:actually|correction|on second thought|I meant?|it should be|but it is|my mistake)\b"
    r"|\bthat(?:['\u2019]s| is| was) (?:wrong|incorrect|not (?:right|correct))"
    r"|\n\W{0,3}or\b|[\n.?,]\W{0,3}no(?:[,:!]|\.(?! ?\d))"
)
"""The words with which a model takes back what it has just said."""


def answer_of(output: str) -> str:
    """The text that judges read: `output` without thinking, and without what runs on after a final answer.

    Args:
        output: A reply, as the model or the app wrote it.
    """
    return _without_run_on(without_thinking(output))


def without_thinking(text: str) -> str:
    """Remove a model's thinking from its reply. Nothing is left of thinking that never ended.

    Args:
        text: A reply, as the model or the app wrote it.
    """
    preamble = _PREAMBLE.match(text)
    rest = text[preamble.end() :] if preamble else text
    tags = [tag for tag in _TAG.finditer(rest) if not _is_in_backticks(tag)]
    if tags and not _is_json(rest):
        rest = _outside(rest, tags)
    rest = _ANSWER_WRAPPER.sub("", rest)
    return text if rest == text else rest.strip()


def _outside(text: str, tags: list[re.Match[str]]) -> str:
    kept: list[str] = []
    start, opened = 0, None
    for tag in tags:
        if tag["opening"]:
            opened = opened or tag
            continue
        # Many chat templates put the opening tag in the prompt, so a lone closing tag ends thinking too.
        if opened:
            kept.append(text[start : opened.start()])
        else:
            kept.clear()
        start, opened = tag.end(), None
    # In the middle of a line, a tag that is never closed is only being talked about.
    unfinished = opened and not text[start : opened.start()].rpartition("\n")[2].strip()
    return "".join(kept) + text[start : opened.start() if opened and unfinished else None]


def _is_in_backticks(tag: re.Match[str]) -> bool:
    before, after = tag.string[max(tag.start() - 2, 0) : tag.start()], tag.string[tag.end() : tag.end() + 2]
    return before in ("`", " `", "\n`", "(`") and after.startswith("`") and after != "``"


def _is_json(text: str) -> bool:
    """Whether the reply is one JSON value, in which a tag can only be data."""
    try:
        json.loads(text.strip().removeprefix("```json").removesuffix("```"))
    except (ValueError, RecursionError):
        return False
    return True


def _without_run_on(text: str) -> str:
    """Cut where a model that was not stopped ends its turn, or goes on to set itself another question."""
    if end := _END_OF_TURN.search(text):
        text = text[: end.start()].rstrip()
    final = _FINAL_ANSWER.search(text)
    if final is None:
        return text
    turn = _NEW_TURN.search(text)
    # Questions that begin before the first answer are the reply's own form, as in a quiz.
    if turn and turn.start() > final.start():
        return text[: turn.start()].rstrip()
    # "#### 18" ends a worked solution, so a question after it that gets such a line too is a new problem.
    again = next((mark for mark in _FINAL_ANSWER.finditer(text, final.end()) if mark["hashes"]), None)
    between = text[final.end() : again.start()] if final["hashes"] and again else ""
    return text[: final.end()] if asks_new_question(between) else text


def asks_new_question(between: str) -> bool:
    """Whether the text between two answers sets a new problem, as opposed to correcting the first answer.

    Args:
        between: The text from the end of one answer's line to the next answer.
    """
    return bool(_QUESTION.search(between) or _NEW_TURN.search(between)) and not RETRACTION.search(between)
