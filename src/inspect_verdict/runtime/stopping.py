"""Stopping an evaluation once its decision is known, on Inspect's `EarlyStopping` protocol."""

from collections.abc import Sequence
from contextvars import ContextVar
from logging import getLogger
from typing import Any

import msgspec
from inspect_ai import Task
from inspect_ai.dataset import Dataset, MemoryDataset, Sample
from inspect_ai.log import EvalSpec
from inspect_ai.scorer import SampleScore
from inspect_ai.util import EarlyStop

from inspect_verdict.base import Location, VerdictError
from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide import AcceptancePolicy, LiveRun, LoadedPolicy, as_policy
from inspect_verdict.evidence import PLAN_KEY, Report, RunInfo, as_report
from inspect_verdict.runtime.scheduling.dispatch import Dispatcher
from inspect_verdict.runtime.scheduling.planned_metrics import with_planned_metrics
from inspect_verdict.runtime.scheduling.trials import planned_case, planned_run
from inspect_verdict.stats import fresh_seed, seeded_order

logger = getLogger(__name__)

# One stopper may serve several tasks or models at once, and the protocol's calls do not say which they are for.
_current: ContextVar[Dispatcher] = ContextVar("dispatcher")


class StopEarly:
    """Skips the rest of a task once the decision that `policy` would give the full run is known.

        stopper = StopEarly("policy.toml")
        Task(dataset=stopper.order(dataset), ..., early_stopping=stopper)

    Trials start at most `window` places, or an eighth of those that have ended, ahead of the first unfinished one.
    """

    def __init__(
        self,
        policy: AcceptancePolicy | Location,
        baseline: Report | Location | None = None,
        *,
        seed: int | None = None,
        window: int = 4,
    ) -> None:
        if window < 1:
            raise VerdictError(f"The window is {window}, and must be at least 1.")
        policy = as_policy(policy)
        self.seed, self.window = fresh_seed() if seed is None else seed, window
        self._baseline = None if baseline is None else as_report(baseline)
        self._loaded = LoadedPolicy.load(policy, compared=baseline is not None)
        self._tasks: set[str] = set()

    def order(self, dataset: Dataset | Sequence[Sample], limit: int | tuple[int, int] | None = None) -> Dataset:
        """The dataset in the seeded order, which the protocol cannot set. `limit` selects what it did before."""
        # Inspect numbers samples by position, and a case must keep the id that it has in a run without stopping.
        samples = [
            sample.model_copy(update={"id": number}) if sample.id is None else sample
            for number, sample in enumerate(dataset, 1)
        ]
        chosen = slice(*limit) if isinstance(limit, tuple) else slice(limit)
        named = {str(sample.id): sample for sample in samples[chosen]}
        if len(named) < len(samples[chosen]):
            raise VerdictError("Two samples of the dataset have one id. Give each its own.")
        samples[chosen] = [named[name] for name in seeded_order(named, self.seed)]
        return MemoryDataset(samples, getattr(dataset, "name", None), getattr(dataset, "location", None), shuffled=True)

    def attach(self, task: Task, limit: int | tuple[int, int] | None = None) -> Task:
        """Put `task` in the seeded order and under this stopper, in place of any that it had.

        The tasks of one stopper share its risk of a wrong reject.
        """
        self._tasks.add(task.name)
        if getattr(task, "sample_source", None) is not None:
            logger.warning(f"{task.name} will not stop early: it adds cases as it runs, so it has no order to draw.")
        else:
            task.dataset, task.early_stopping = self.order(task.dataset, limit), self
        return task

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        cases = list(map(planned_case, samples))
        info = with_planned_metrics(planned_run(task, len(cases), epochs), task)
        _current.set(self._dispatcher(task, info, cases))
        return "inspect-verdict"

    def _dispatcher(self, task: EvalSpec, info: RunInfo, cases: list[tuple[CaseEntry, str]]) -> Dispatcher:
        progress = LiveRun(info, cases, self.seed, self._loaded, self._baseline, len(self._tasks))
        return Dispatcher(progress, task, self.window)

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        dispatcher = _current.get()
        if await dispatcher.admit(dispatcher.progress.place(str(id), epoch)):
            return None
        return EarlyStop(id=id, epoch=epoch, reason=f"the decision is known: {dispatcher.answer}")

    async def complete_sample(self, id: str | int, epoch: int, scores: dict[str, SampleScore]) -> None:
        dispatcher = _current.get()
        dispatcher.complete(dispatcher.progress.place(str(id), epoch), scores)

    async def complete_task(self) -> dict[str, Any]:
        return {PLAN_KEY: msgspec.json.decode(msgspec.json.encode(_current.get().plan()))}
