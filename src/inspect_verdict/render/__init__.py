"""Views of a result: the terminal, Markdown, JUnit XML, an HTML page and spreadsheets."""

import lazy_loader

# The names are listed in __init__.pyi, and each is loaded on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
