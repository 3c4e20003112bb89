"""A run's attempts, case by case. A million pass through here, so the loops are left to built-in iterators."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, count, islice, pairwise
from operator import attrgetter, ne
from typing import TypeVar

from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.scorecard.outcomes import History
from inspect_verdict.evidence import Attempt

T = TypeVar("T", bound=Hashable)


class AttemptsByCase(Mapping[str, Sequence[Attempt]]):
    """A view of attempts that are in order of case. `entries` and `histories` are in that order too."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self._attempts = attempts
        ids = list(map(attrgetter("case_id"), attempts))
        is_last = [*map(ne, ids, islice(ids, 1, None)), True]
        self._last = list(compress(attempts, is_last))
        self._edges = range(len(ids) + 1) if all(is_last) else [0, *compress(count(1), is_last)]

    @cached_property
    def places(self) -> dict[str, int]:
        return dict(zip(self, count()))

    def __getitem__(self, case_id: str) -> Sequence[Attempt]:
        place = self.places[case_id]
        return self._attempts[self._edges[place] : self._edges[place + 1]]

    def __contains__(self, case_id: object) -> bool:
        return case_id in self.places

    def __iter__(self) -> Iterator[str]:
        return map(attrgetter("case_id"), self._last)

    def __len__(self) -> int:
        return len(self._last)

    def entries(self) -> list[CaseEntry]:
        """Each case as its last attempt knew it."""
        columns = (map(attrgetter(name), self._last) for name in ("case_id", "digest", "source_id", "tags"))
        return list(map(CaseEntry, *columns))

    def histories(self) -> tuple[list[History], list[int]]:
        """The distinct histories, and which one each case has. A policy then reads each only once."""
        steps, taken = _numbered(map(attrgetter("epoch", "final", "result"), self._attempts))
        if len(taken) == len(self):
            return [(step,) for step in steps], taken
        paths, followed = _numbered(tuple(taken[start:stop]) for start, stop in pairwise(self._edges))
        return [tuple(steps[step] for step in path) for path in paths], followed


def _numbered(items: Iterable[T]) -> tuple[list[T], list[int]]:
    """The distinct items, and each item's index among them."""
    numbers: dict[T, int] = defaultdict(count().__next__)
    indexes = list(map(numbers.__getitem__, items))
    return list(numbers), indexes
