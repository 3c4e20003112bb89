"""Running several models on one seeded order, and dropping each once another has beaten it."""

from time import monotonic

from inspect_ai import Task
from inspect_ai.log import EvalSpec
from msgspec.structs import replace

from inspect_verdict.base import VerdictError
from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide import AcceptancePolicy, LiveRace
from inspect_verdict.evidence import RaceTerms, RunInfo, StopPlan
from inspect_verdict.runtime.scheduling.dispatch import Dispatcher
from inspect_verdict.runtime.stopping import StopEarly

_IDLE_SECONDS = 30


class PickBest(StopEarly):
    """The stopper of one race. Inspect must run all its models at once, on one task.

    Args:
        policy: Says how to read the scores. Its margin and its `stop_error` are the race's.
        entrants: How many models there are.
        seed: The order's seed. Default: a new one.
        window: How many cases a model may be ahead of the slowest, at first.
    """

    def __init__(self, policy: AcceptancePolicy, entrants: int, *, seed: int | None = None, window: int = 4) -> None:
        super().__init__(policy, seed=seed, window=window)
        self._entrants, self._lanes = entrants, list[_Lane]()

    @property
    def problem(self) -> str | None:
        """Why the race was called off, if it was."""
        return self._race.problem if self._lanes else None

    def attach(self, task: Task, limit: int | tuple[int, int] | None = None) -> Task:
        if self._tasks:
            raise VerdictError("--pick-best races on one task. Name one, as in FILE.py@TASK.")
        if getattr(task, "sample_source", None) is not None:
            raise VerdictError(f"{task.name} adds cases as it runs, so its models cannot share an order.")
        return super().attach(task, limit)

    def _dispatcher(self, task: EvalSpec, info: RunInfo, cases: list[tuple[CaseEntry, str]]) -> Dispatcher:
        if not self._lanes:
            policy = self._loaded.policy.for_task(info.task)
            margins = (*(check.margin for check in policy.checks), policy.baseline.margin if policy.baseline else None)
            margin = min((one for one in margins if one is not None), default=0.0)
            self._race = LiveRace(RaceTerms(self._entrants, margin, policy.stop_error), self.seed, self._loaded)
        self._lanes.append(_Lane(self._race, self._lanes, task, info, cases, self.window))
        return self._lanes[-1]


class _Lane(Dispatcher):
    """Holds one model's trials back, so that it runs little further than the slowest of its rivals."""

    def __init__(
        self,
        race: LiveRace,
        lanes: list["_Lane"],
        task: EvalSpec,
        info: RunInfo,
        cases: list[tuple[CaseEntry, str]],
        window: int,
    ) -> None:
        super().__init__(race.enter(info, cases), task, window)
        self._race, self._lanes, self._last_busy = race, lanes, monotonic()

    def plan(self) -> StopPlan:
        return replace(self.progress.plan, model_calls=self._model_calls(), note=self._race.problem)

    def _ready(self, place: int) -> bool:
        for lane in self._lanes:
            lane._record_lost()
        ended = self._race.ended
        free = self.progress.due or self._in_window(place, ended)
        # A rival whose task has crashed, or never began, would otherwise be waited for without end.
        if free or any(lane._running for lane in self._lanes if lane.progress.prefix == ended):
            self._last_busy = monotonic()
        return (free or monotonic() - self._last_busy > _IDLE_SECONDS) and super()._ready(place)

    def _wake(self) -> None:
        for lane in self._lanes:
            Dispatcher._wake(lane)
