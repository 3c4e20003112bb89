"""What a ranking takes from a `--pick-best` run, whose models stopped before their last case."""

from collections.abc import Sequence
from dataclasses import dataclass

from inspect_verdict.analysis.contenders import Contender
from inspect_verdict.base import count, percent
from inspect_verdict.decide import Entrant, LoadedPolicy, Race, verify_race
from inspect_verdict.evidence import Report


@dataclass(frozen=True)
class RaceResult:
    """A race that the logs bear out, with each contender's part in it by name, best first.

    It has a `winner` only if nothing else is being ranked, since it says nothing of other models or tasks.
    """

    entrants: dict[str, Entrant]
    winner: str | None = None
    why: str = ""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, report: Report, loaded: LoadedPolicy, contenders: Sequence[Contender]) -> "RaceResult":
        """Verify the race in a report, if it holds one, and match its models to the `contenders`."""
        if (race := verify_race(report, loaded)) is None:
            return cls({})
        if race.choice is None:
            return cls({}, notes=(f"The logs do not bear out the result of --pick-best: {race.problem}.",))
        ran = {run.info.id: (one.name, run.scope.check) for one in contenders for run in one.tasks.values()}
        entrants = {ran[one.run][0]: one for one in race.models if one.run in ran}
        if len(race.models) < len(report.runs) or {check for _, check in ran.values()} != {race.check}:
            note = f"{race.choice} won a race on {race.check} of {race.task}, which is only part of this ranking."
            return cls(entrants, notes=(note,))
        note = (
            "The race stopped early, so each value is over the cases that its model ran. The places allow for every "
            "case that did not run going either way, so they can be wide even for the winner. The choice rests on the "
            "race's own test, which is made for stopping early. To narrow the places, run the models on every case."
        )
        return cls(entrants, next(iter(entrants)), _why_it_won(race), (note,))

    def place(self, model: str) -> int:
        """A model's place in the race, from 0, or -1 if it was not in it."""
        return list(self.entrants).index(model) if model in self.entrants else -1


def _why_it_won(race: Race) -> str:
    best = f"within {race.margin:g} of the best" if race.margin else "the best"
    risk = f"with a risk of at most {percent(race.error)}"
    return f"it won a race that the logs bear out, so it is {best} on these {count(race.cases, 'case')}, {risk}"
