"""How two sets of cases differ."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping

from msgspec import Struct

from inspect_verdict.base import listing
from inspect_verdict.cases.case import CaseEntry

Splits = Mapping[str, Iterable[CaseEntry]]


class Move(Struct, frozen=True):
    """A case whose split or id went from `old` to `new`."""

    id: str
    old: str
    new: str


class Changes(Struct, frozen=True):
    """Case ids by what happened to them. A case can be moved and also changed or renamed."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    moved: tuple[Move, ...] = ()
    renamed: tuple[Move, ...] = ()

    @property
    def same(self) -> bool:
        return self == Changes()

    def by_kind(self) -> dict[str, list[str]]:
        kinds = {
            "added": list(self.added),
            "removed": list(self.removed),
            "changed": list(self.changed),
            "moved": [f"{move.id} ({move.old} to {move.new})" for move in self.moved],
            "renamed": [f"{rename.old} to {rename.new}" for rename in self.renamed],
        }
        return {kind: names for kind, names in kinds.items() if names}

    def __str__(self) -> str:
        return "; ".join(f"{kind}: {listing(names)}" for kind, names in self.by_kind().items()) or "no change"


def changes_between(old: Splits, new: Splits) -> Changes:
    """How `new` differs from `old`. Cases pair by id, and those that are left by digest."""
    before, after = ({e.id: (split, e) for split, entries in side.items() for e in entries} for side in (old, new))
    gone: defaultdict[str, deque[str]] = defaultdict(deque)
    for name in sorted(before.keys() - after.keys()):
        gone[before[name][1].digest].append(name)
    added, changed, moved, renamed = [], [], [], []
    for name in sorted(name for name, placed in after.items() if before.get(name) != placed):
        split, entry = after[name]
        if name in before:
            old_split, old_entry = before[name]
            if old_entry != entry:
                changed.append(name)
        elif gone.get(entry.digest):
            renamed.append(Move(name, gone[entry.digest].popleft(), name))
            old_split = before[renamed[-1].old][0]
        else:
            added.append(name)
            continue
        if old_split != split:
            moved.append(Move(name, old_split, split))
    removed = sorted(name for names in gone.values() for name in names)
    return Changes(tuple(added), tuple(removed), tuple(changed), tuple(moved), tuple(renamed))
