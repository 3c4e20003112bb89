"""Our scorers' names in Inspect's registry. Every Inspect run loads this, so a judge loads only when it is built."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import inspect_ai.scorer
from inspect_ai.scorer import Scorer, accuracy, scorer, stderr
from inspect_ai.util import registry_create

from inspect_verdict import judges

MARKER_OPTION = "inspect_verdict"
"""The option by which a log's header shows that a scorer is ours. `READY_MADE` means that the others rebuild it."""
READY_MADE = "ready-made"
_NOT_JUDGES = {"ORDERS", "check_assertions", "is_copied", "judge_for_target", "option_types"}
NAMES = tuple(name for name in judges.__all__ if name not in _NOT_JUDGES)
CUSTOM_SCORERS: dict[str, dict[str, Callable[[], Scorer]]] = defaultdict(dict)
"""What `as_scorer` has made in this process, by name and mark."""


def register(name: str, *, in_package: bool = False) -> Callable[..., Scorer]:
    """Teach Inspect to build our scorer `name` from the options in a log's header.

    The header drops a scorer's package, so `inspect score` looks for the bare name. That name may also be Inspect's or
    a user's, which is why options without our mark never give one of our ready-made judges there.
    """

    def create(**options: Any) -> Scorer:
        mark = options.pop(MARKER_OPTION, READY_MADE if in_package else None)
        built = CUSTOM_SCORERS[name]
        if mark in built:
            return built[mark]()
        if str(mark).startswith(READY_MADE) and name in NAMES:
            from inspect_verdict.runtime.scorers.scoring import ready_made

            return ready_made(name, **options)
        if mark is None and name in inspect_ai.scorer.__all__:
            stock: Scorer = getattr(inspect_ai.scorer, name)(**options)
            return stock
        # Grading again usually follows an edit, after which the digest differs and the name alone must do.
        if not options and len(built) == 1:
            return next(iter(built.values()))()
        raise ValueError(f"No scorer {name} is defined.")  # Inspect then imports the log's task file, and asks again.

    if not in_package:
        create.__module__ = ""
    return scorer(metrics=[accuracy(), stderr()], name=name)(create)


def _is_taken(name: str) -> bool:
    """Whether a user's scorer has the name already. Inspect has no public lookup, so this asks it to build one."""
    try:
        registry_create("scorer", name, **{MARKER_OPTION: None})
    except Exception as error:
        return not isinstance(error, LookupError)
    return True


def _factory(name: str) -> Callable[..., Scorer]:
    if name in inspect_ai.scorer.__all__ or not _is_taken(name):
        register(name)
    return partial(register(name, in_package=True), **{MARKER_OPTION: READY_MADE})


SCORERS = {name: _factory(name) for name in NAMES}
"""Each ready-made judge as a scorer's factory, which takes the judge's own options and `min_confidence` by keyword."""
