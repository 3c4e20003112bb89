"""What decisions and comparisons both say about a run."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from inspect_verdict.cases.case import CaseEntry
from inspect_verdict.decide.outcomes import Reading
from inspect_verdict.decide.tally import Tally
from inspect_verdict.stats.repeats import pass_hat_k


class RunSummary(Struct, frozen=True):
    """What a measurement's `run` refers to. `graders` gives each required check's digest, as a policy pins it."""

    id: str
    task: str
    model: str
    created: str
    status: str
    epochs: int
    logs: tuple[str, ...]
    graders: dict[str, str]

    @classmethod
    def of(cls, tally: Tally) -> "RunSummary":
        info = tally.run.info
        graders = {column.check.name: column.check.grader for column in tally.columns if column.check}
        return cls(info.id, info.task, info.model, info.created, info.status, info.epochs, info.logs, graders)


class Repeats(Struct, frozen=True):
    """How one check held up over epochs. `flaky` cases both passed and failed.

    `pass_k[k - 1]` is pass^k, the chance that k trials of a case all pass, over the `cases` with every epoch measured.
    """

    cases: int
    pass_k: tuple[float, ...]
    flaky: tuple[str, ...]

    @classmethod
    def of(cls, cases: Sequence[CaseEntry], readings: Sequence[Reading], epochs: int) -> "Repeats | None":
        if epochs == 1:
            return None
        whole = Counter(r.epochs_passed for r in readings if r.epochs_passed + r.epochs_failed == epochs)
        flaky = tuple(case.id for case, r in zip(cases, readings, strict=True) if r.epochs_passed and r.epochs_failed)
        return cls(whole.total(), pass_hat_k(whole, epochs) if whole else (), flaky)
