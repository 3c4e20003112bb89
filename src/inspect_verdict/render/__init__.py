"""Views of a report or a decision."""

from typing import TYPE_CHECKING

from inspect_verdict.base.lazy import lazy_exports

if TYPE_CHECKING:
    from inspect_verdict.render.views import to_html as to_html
    from inspect_verdict.render.views import to_junit as to_junit
    from inspect_verdict.render.views import to_markdown as to_markdown

__all__, __getattr__ = lazy_exports(__name__, {"to_html": "views", "to_junit": "views", "to_markdown": "views"})
