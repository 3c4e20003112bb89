"""A race as it goes, read exactly as `verify_race` will read its logs."""

from collections.abc import Sequence

from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.scorecard.outcomes import CaseResult
from inspect_verdict.decide.stopping.elimination import Elimination, race_card, race_columns
from inspect_verdict.decide.stopping.progress import RunInProgress
from inspect_verdict.decide.stopping.rule import RULE
from inspect_verdict.evidence import Check, RaceTerms, Result, RunInfo, StopPlan

_MOST_UNSCORED = 10


class LiveRace:
    """A race in progress. It plays a round once every model that is left has ended that case.

    If it turns out that there can be no race, `problem` says why and every model stops.
    """

    def __init__(self, terms: RaceTerms, seed: int, loaded: LoadedPolicy) -> None:
        self.terms, self.seed, self.loaded = terms, seed, loaded
        self.problem: str | None = None
        self._runners: list[Runner] = []
        self._race: Elimination | None = None

    def enter(self, info: RunInfo, cases: Sequence[tuple[CaseEntry, str]]) -> "Runner":
        """Add one model's run, with its cases in the order that they will run."""
        runner = Runner(self, info, cases)
        self._runners = sorted([*self._runners, runner], key=lambda one: (one.info.model, one.info.id))
        repeats = "a race runs each case once. Add --epochs 1" if info.epochs > 1 else None
        self.call_off(repeats or runner.why_not_random_order(self.loaded.scorecard(runner.run())))
        return runner

    def call_off(self, problem: str | None) -> None:
        """Stop every model, if there is a problem."""
        self.problem = self.problem or problem
        self._mark()

    @property
    def ended(self) -> int:
        """How many cases every model that is left has ended."""
        if len(self._runners) < self.terms.entrants:
            return 0
        return min((runner.prefix for runner in self._runners if not runner.due), default=0)

    def advance(self, afresh: bool) -> None:
        """Play every round that can be played, from the first if the trials may now read differently."""
        runners = self._runners
        if self.problem or len(runners) < self.terms.entrants or not all(runner.scored for runner in runners):
            return
        if afresh or self._race is None:
            if isinstance(raced := race_columns([race_card(runner.run(), self.loaded) for runner in runners]), str):
                self.call_off(raced)
                return
            self._columns, size = raced[0], len(runners[0].plan.cases)
            self._race = Elimination(len(runners), size, raced[1], self.terms.margin, self.terms.error)
        race = self._race
        while not race.over and all(runners[model].prefix > race.rounds for model in race.left):
            race.add({model: self._result(model, race.rounds) for model in race.left})
        self._mark()

    def _result(self, model: int, place: int) -> CaseResult:
        reader = self._columns[model].reader
        assert reader
        return reader.case(tuple((1, final, result) for final, result in self._runners[model].attempts(place)), 1)

    def _mark(self) -> None:
        race = self._race
        for model, runner in enumerate(self._runners):
            runner.due = bool(self.problem or (race and (race.over or model not in race.left)))


class Runner(RunInProgress):
    """One model's run in a race. It is `due` once the model is dropped or the race is over."""

    def __init__(self, race: LiveRace, info: RunInfo, cases: Sequence[tuple[CaseEntry, str]]) -> None:
        super().__init__(info, cases, StopPlan(rule=RULE, seed=race.seed, race=race.terms), race.loaded)
        self._race = race

    def record(self, place: int, attempts: list[Result], checks: Sequence[Check]) -> None:
        super().record(place, attempts, checks)
        if not self.scored and self.prefix >= _MOST_UNSCORED:
            self._race.call_off(f"none of the first {_MOST_UNSCORED} trials of {self.info.model} was scored")

    def _read(self, afresh: bool) -> None:
        self._race.advance(afresh)

    def confirm(self) -> str | None:
        return "this model's part in the race is over" if self.due else None
