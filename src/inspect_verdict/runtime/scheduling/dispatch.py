"""Holding trials back, so that few are in flight when a run may stop."""

from logging import getLogger

import anyio
from inspect_ai.log import EvalSpec
from inspect_ai.scorer import SampleScore
from msgspec.structs import replace

from inspect_verdict.decide import RunInProgress
from inspect_verdict.evidence import StopPlan
from inspect_verdict.runtime.scheduling.trials import ERRORED, RunningAttempt, score_reader

logger = getLogger(__name__)

_POLL_SECONDS = 0.05


class Dispatcher:
    """Decides when each trial may start, and whether it is skipped.

    A skip cannot be undone, so none is made until no trial is running and the gate agrees.
    """

    def __init__(self, progress: RunInProgress, task: EvalSpec, window: int) -> None:
        self.progress, self._reader, self._window = progress, score_reader(task), window
        self._idle_seconds = 1 if task.config.retry_on_error else 60
        self.answer: str | None = None
        self._unscored: dict[int, RunningAttempt] = {}
        self._running: set[int] = set()
        self._waiting: dict[int, anyio.Event] = {}
        self._calls = 0
        self._warned = False
        self._warn()

    def plan(self) -> StopPlan:
        """The plan to log. It needs its cases only if some were skipped."""
        plan = replace(self.progress.plan, model_calls=self._model_calls())
        return plan if self.answer else replace(plan, cases=(), keys=(), labels=(), note=self.progress.note)

    def _model_calls(self) -> int:
        return self._calls + sum(attempt.model_calls for attempt in self._unscored.values())

    async def admit(self, place: int) -> bool:
        """Wait until the trial at this place in the order may start. False means that it is skipped."""
        # To skip a retry would erase the error before it from the log.
        if earlier := self._unscored.get(place):
            self._calls += earlier.model_calls
        else:
            await self._wait_for_turn(place)
            if self.answer:
                return False
        self._unscored[place] = RunningAttempt(len(earlier.earlier) + 1 if earlier else 0)
        self._running.add(place)
        self._wake()
        return True

    async def _wait_for_turn(self, place: int) -> None:
        try:
            while not self.answer and self.progress.active:
                self._waiting[place] = woken = anyio.Event()
                first = place == min(self._waiting)
                if first and self._ready(place):
                    return
                with anyio.move_on_after(_POLL_SECONDS if first else None):
                    await woken.wait()
        finally:
            self._waiting.pop(place, None)
            self._wake()

    def _record_lost(self) -> None:
        """Record the trials that seem to have ended in an error, of which Inspect does not tell a stopper."""
        for lost in [other for other in self._running if self._unscored[other].seems_lost(self._idle_seconds)]:
            self._running.remove(lost)
            self.progress.record(lost, [*self._unscored[lost].earlier, ERRORED], self._reader.checks())

    def _in_window(self, place: int, ended: int) -> bool:
        return place < ended + max(self._window, ended // 8)

    def _ready(self, place: int) -> bool:
        progress = self.progress
        self._record_lost()
        if self._running:
            return not progress.due and self._in_window(place, progress.prefix)
        self.answer = progress.confirm() if progress.due else None
        return True

    def complete(self, place: int, scores: dict[str, SampleScore]) -> None:
        """Record the scores of a trial that has ended."""
        if (attempt := self._unscored.pop(place, None)) is None:
            self.progress.give_up("it reuses trials from an earlier log, and a retry runs to the end")
        else:
            self._calls += attempt.model_calls
            if self.progress.active and not self.answer:
                self.progress.record(
                    place, [*attempt.earlier, attempt.result(scores, self._reader)], self._reader.checks()
                )
        self._running.discard(place)
        self._warn()
        self._wake()

    def _wake(self) -> None:
        """Wake the earliest waiting trial, which wakes the next as it leaves."""
        if self._waiting:
            self._waiting[min(self._waiting)].set()

    def _warn(self) -> None:
        if not self.progress.active and not self._warned:
            self._warned = True
            logger.warning(f"Every case will run: {self.progress.note}.")
