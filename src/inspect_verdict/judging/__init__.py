"""Judgments, juries and verdicts: what a judge answers, and how answers combine. It does no I/O."""

import lazy_loader

# The names are listed in __init__.pyi, and each is loaded on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
