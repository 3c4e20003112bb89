"""The trials of a run in progress, as its log will hold them."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from inspect_verdict.base import canonical_json
from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.evidence import Attempt, Check, Result, Run, RunInfo, StopPlan
from inspect_verdict.stats import seeded_order


class RunInProgress:
    """A run in progress, which a subclass decides when to stop.

    Trials have places in the schedule: every case's first epoch, in the seeded order, and then every second.
    `prefix` counts the trials at the front that have ended. `due` is set while it seems that the rest can be skipped,
    which `confirm` then settles. `active` is false once the run is bound to go to its end, and `note` says why.

    Args:
        info: The run, as it will be if it ends well.
        cases: The cases in the order that they will run, each with the `labels` of an `Attempt`.
        plan: The rule, the seed and the policy.
        loaded: The policy that says how to read the trials.
    """

    def __init__(
        self, info: RunInfo, cases: Sequence[tuple[CaseEntry, str]], plan: StopPlan, loaded: LoadedPolicy
    ) -> None:
        self.info, self._cases, self._loaded = info, cases, loaded
        self._places = {case.id: place for place, (case, _) in enumerate(cases)}
        self._results: dict[int, list[Result]] = {}
        self._graded: set[str] = set()
        self._shape: object = None
        keys = loaded.policy.for_task(info.task).metadata_keys
        labels = tuple(_only(keys, text) for _, text in cases) if keys else ()
        self.plan = replace(plan, cases=tuple(case for case, _ in cases), keys=keys, labels=labels)
        self.prefix, self.due, self.active, self.note = 0, False, True, ""

    def why_not_random_order(self, card: Scorecard) -> str | None:
        """Why the cases are not a random order of those that the policy expects, if they are not."""
        if list(self._places) != seeded_order(self._places, self.plan.seed):
            return "its dataset is not in the seeded order. Give the task `dataset=stopper.order(dataset)`"
        if card.unnamed or {case.id for case in card.cases} != self._places.keys():
            return "it does not plan exactly the cases that the policy expects"
        return None

    def give_up(self, reason: str) -> None:
        self.active, self.due, self.note = False, False, reason

    def place(self, case: str, epoch: int) -> int:
        return (epoch - 1) * len(self._cases) + self._places[case]

    @property
    def scored(self) -> bool:
        """Whether anything is scored yet. Until then, neither the checks' names nor their graders are known."""
        return self._shape is not None

    def record(self, place: int, attempts: list[Result], checks: Sequence[Check]) -> None:
        """Take a trial's attempts so far, and the checks as they now stand. A retried trial is recorded again."""
        if not self.active:
            return
        revised, self._results[place] = place in self._results, attempts
        self.info = replace(self.info, checks=tuple(checks))
        while self.prefix in self._results:
            self.prefix += 1
        if self.scored or attempts[-1].scores:
            self._graded |= {one.check for result in attempts for one in result.scores if _is_grade(one.value)}
            shape = [(c.name, c.configurations, {m.name for m in c.models}, c.name in self._graded) for c in checks]
            afresh, self._shape = revised or self._shape != shape, shape
            self._read(afresh)

    def _read(self, afresh: bool) -> None:
        """Take in the trials of the prefix: the new ones, or all `afresh` if they may now read differently."""
        raise NotImplementedError

    def confirm(self) -> str | None:
        """Why the rest of the trials may be skipped, if they may."""
        raise NotImplementedError

    def attempts(self, place: int) -> list[tuple[bool, Result]]:
        results = self._results.get(place, [])
        return [(number == len(results), result) for number, result in enumerate(results, 1)]

    def run(self) -> Run:
        """The run that the log would hold if every other trial were skipped."""
        attempts, skipped, epochs = [], {}, range(1, self.info.epochs + 1)
        for case, labels in sorted(self._cases, key=lambda pair: pair[0].id):
            tried = {epoch: self.attempts(self.place(case.id, epoch)) for epoch in epochs}
            if missing := tuple(epoch for epoch in epochs if not tried[epoch]):
                skipped[case.id] = missing
            attempts += [
                Attempt(case.id, epoch, case.digest, case.source_id, case.tags, labels, result, "", 0, final=final)
                for epoch in epochs
                for final, result in tried[epoch]
            ]
        absent = tuple(case for case, missing in skipped.items() if len(missing) == len(epochs))
        return Run(replace(self.info, absent_ids=absent, stop=replace(self.plan, skipped=skipped)), attempts)


def _is_grade(value: float | str | None) -> bool:
    """Whether a score may change how its whole check is read."""
    return value not in (None, 0, 1, "C", "I")


@lru_cache(maxsize=1024)
def _only(keys: tuple[str, ...], labels: str) -> str:
    return canonical_json({key: value for key, value in msgspec.json.decode(labels).items() if key in keys}).decode()
