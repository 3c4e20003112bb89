"""A result in the terminal, as a page, as Markdown and as JUnit XML."""

from functools import cached_property

from inspect_verdict.decide import Comparison, Decision
from inspect_verdict.render.cases.examples import examples_of
from inspect_verdict.render.cases.listing import CaseList, case_list
from inspect_verdict.render.outlines.comparison import comparison_outline
from inspect_verdict.render.outlines.gate import gate_outline
from inspect_verdict.render.outlines.outline import Outline
from inspect_verdict.render.terminal import terminal


def to_text(result: Decision | Comparison) -> str:
    """Give the text that the command line prints, with its colours.

    Args:
        result: A decision or a comparison.
    """
    return Views(result).text()


def to_html(result: Decision | Comparison) -> str:
    """Give one HTML page that needs no other file and no network.

    Args:
        result: A decision or a comparison. Its logs must still be there, since the cases' texts are read from them.
    """
    return Views(result).html()


def to_markdown(result: Decision | Comparison) -> str:
    """Give Markdown that fits in a GitHub comment.

    Args:
        result: A decision or a comparison.
    """
    return Views(result).markdown()


def to_junit(result: Decision | Comparison) -> str:
    """Give JUnit XML, in which a reject is a failure and an indeterminate decision is an error.

    Args:
        result: A decision or a comparison.
    """
    return Views(result).junit()


class Views:
    """The views of one result, which share its outline and its cases. Each loads its module only when it is wanted."""

    def __init__(self, result: Decision | Comparison | Outline) -> None:
        self._result = None if isinstance(result, Outline) else result
        if isinstance(result, Outline):
            self._outline = result
        else:
            self._outline = gate_outline(result) if isinstance(result, Decision) else comparison_outline(result)

    def text(self) -> str:
        return terminal(self._outline, {} if self._result is None else examples_of(self._result))

    def html(self) -> str:
        from inspect_verdict.render.page import page

        return page(self._outline, self._cases)

    def markdown(self) -> str:
        from inspect_verdict.render.markdown import markdown

        return markdown(self._outline, self._cases)

    def junit(self) -> str:
        from inspect_verdict.render.junit import junit

        return junit(self._outline)

    @cached_property
    def _cases(self) -> CaseList:
        return CaseList((), ()) if self._result is None else case_list(self._result)
