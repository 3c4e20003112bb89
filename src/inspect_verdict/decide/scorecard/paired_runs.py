"""Two runs read under one policy, case beside case."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

from msgspec.structs import replace

from inspect_verdict.base import VerdictError
from inspect_verdict.cases import CaseManifest
from inspect_verdict.decide.policy.models import (
    AcceptancePolicy,
    BaselineRequirement,
    CheckRequirement,
    SliceRequirement,
    Waiver,
    task_matches,
)
from inspect_verdict.decide.results import Finding, Subject
from inspect_verdict.decide.scorecard.cards import Column, Scorecard, build_scorecard, folded_tag
from inspect_verdict.decide.scorecard.comparability import why_incomparable
from inspect_verdict.decide.scorecard.matching import CasePairing, pair_cases, pair_prompts
from inspect_verdict.decide.scorecard.meaning import Meaning, meaning_of, requirements_of
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Cause, Outcome, unmeasured
from inspect_verdict.decide.scorecard.paired_scopes import Grades, PairedCase, PairedScope
from inspect_verdict.decide.scorecard.reading import AllChecksReader
from inspect_verdict.decide.scorecard.scopes import Limits
from inspect_verdict.evidence import Report, Result, Run


@dataclass(frozen=True)
class PairedRuns:
    """Two scorecards with the same columns, and their paired cases. `obstacles` say why a check is incomparable."""

    baseline: Scorecard
    candidate: Scorecard
    pairing: CasePairing
    obstacles: Mapping[str, Sequence[tuple[str, str]]]
    scopes: Sequence[PairedScope]

    @property
    def subject(self) -> Subject:
        return replace(self.candidate.subject, baseline_run=self.baseline.run.info.id)

    @property
    def legacy(self) -> bool:
        """Whether either run is from before its tool identified cases."""
        return "none" in (self.baseline.run.info.identity, self.candidate.run.info.identity)


def pair_runs(
    runs: tuple[Run, Run],
    reports: tuple[Report, Report],
    policy: AcceptancePolicy,
    manifest: CaseManifest | None,
    distrusted: Callable[[Scorecard], Iterable[Finding]] = lambda card: (),
) -> PairedRuns:
    """Read a baseline and a candidate under one policy. `distrusted` says which of the candidate's judges are."""
    before, after, grades = _scorecards(runs, policy.for_task(runs[1].info.task), manifest)
    policy = after.policy
    rules = policy.baseline or BaselineRequirement()
    if all(run.info.identity == "digest" for run in runs):
        pairing = pair_cases(before, after)
    else:
        pairing = pair_prompts(before, after, *reports) if rules.allow_legacy_identity else CasePairing()
    blocked: dict[str, list[tuple[str, str]]] = {name: [] for name in grades}
    for old, new in zip(before.columns, after.columns, strict=True):
        if not isinstance(new.reader, AllChecksReader):
            blocked[new.requirement.name] += why_incomparable(
                old.meaning, new.meaning, runs[0].info, runs[1].info, rules.allow_engine_change
            )
        elif any(blocked.values()):
            blocked[new.requirement.name] = [("one of its checks is", "")]
    for found in distrusted(after):
        blocked[found.check or ""].append(("its judge is not trusted in this run", found.remedy))
    slices = {part.tag: part for part in policy.slices}
    spellings = {folded_tag(tag): tag for tag in slices}

    @cache
    def names(tags: tuple[str, ...]) -> set[str]:
        return {spellings.get(folded_tag(tag), tag) for tag in tags}

    scopes = []
    for old, new in zip(before.columns, after.columns, strict=True):
        check = new.requirement
        rows = list(_rows(pairing, before, after, old.results, new.results))
        tagged: dict[str, list[PairedCase]] = defaultdict(list, {tag: [] for tag in slices})
        for row in rows:
            for tag in names(row.case.tags):
                tagged[tag].append(row)
        for name, members in [(None, rows), *sorted(tagged.items())]:
            part = None if name is None else slices.get(name)
            required = name is None or part is not None
            scope = PairedScope(
                subject=replace(
                    after.subject,
                    check=check.name,
                    scope="all" if name is None else f"tag:{name}",
                    baseline_run=before.run.info.id,
                ),
                required=required,
                comparable=not (blocked[check.name] or old.meaning.problems or new.meaning.problems),
                before=old,
                after=new,
                limits=Limits.of(new, part, policy.max_error_rate),
                margin=_margin(rules, check, part) if required else None,
                grades=grades[check.name],
                rows=members,
                unnamed=pairing.unnamed if name is None else 0,
            )
            if scope.compares_rate and (scope.margin or 0) >= 1:
                raise VerdictError(
                    f"A margin of {scope.margin:g} would allow any fall in the pass rate of {check.name}. "
                    "Write five points as 0.05; a graded check can have a margin of its own under [[checks]]."
                )
            scopes.append(scope)
    return PairedRuns(before, after, pairing, blocked, scopes)


def _margin(rules: BaselineRequirement, check: CheckRequirement, part: SliceRequirement | None) -> float | None:
    """None where any regression counts, as it always does on a critical check."""
    margins = (part.margin if part else None, check.margin, rules.margin)
    return None if check.critical or not rules.decides else next((m for m in margins if m is not None), None)


def _scorecards(
    runs: tuple[Run, Run], policy: AcceptancePolicy, manifest: CaseManifest | None
) -> tuple[Scorecard, Scorecard, dict[str, Grades | None]]:
    """Both runs on every check that either has, read as the candidate's are. One graded run makes both so."""
    old, new = runs
    required = {wanted.name: wanted for run in (new, old) for wanted in requirements_of(run.info, policy)}
    required |= {wanted.name: wanted for wanted in requirements_of(new.info, policy)}
    checks = [_as_resolved(meaning_of(new.info, wanted)) for wanted in required.values()]
    # A baseline that ran on an earlier form of the pinned manifest is read by its own cases, and pairs where it can.
    outgrown = manifest and old.info.manifest and old.info.manifest.digest != manifest.digest

    def read(without_pass_mark: Container[str]) -> tuple[Scorecard, Scorecard]:
        after = build_scorecard(new, policy, manifest, checks, without_pass_mark)
        earlier = after.policy.model_copy(update={"tasks": (), "waivers": _of_any_task(policy, new)})
        return build_scorecard(old, earlier, None if outgrown else manifest, checks, without_pass_mark), after

    cards = read(())
    unmarked = {column.requirement.name for card in cards for column in card.columns if _lacks_pass_mark(column, runs)}
    before, after = read(unmarked) if unmarked else cards
    grades = {
        now.requirement.name: _grades(was, now, runs) for was, now in zip(before.columns, after.columns, strict=True)
    }
    return before, after, grades


def _lacks_pass_mark(column: Column, runs: Sequence[Run]) -> bool:
    reader = column.reader
    return reader is not None and any(reader.attempt(r).cause is Cause.GRADED for r in _distinct_scores(column, runs))


def _as_resolved(meaning: Meaning) -> CheckRequirement:
    named = meaning.metric if meaning.requirement.bounds_figure else meaning.requirement.metric
    return meaning.requirement.model_copy(update={"reducer": meaning.reducer, "metric": named})


def _of_any_task(policy: AcceptancePolicy, run: Run) -> tuple[Waiver, ...]:
    """The run's waivers, in a form that also holds for a baseline whose task had another name."""
    return tuple(w.model_copy(update={"task": "*"}) for w in policy.waivers if task_matches(w.task, run.info.task))


def _distinct_scores(column: Column, runs: Sequence[Run]) -> list[Result]:
    """Each distinct score of a check, as a result of its own."""
    endings = {result for run in runs for result in set(map(attrgetter("result"), run.attempts))}
    return [Result((score,)) for score in {s for r in endings for s in r.scores if s.check == column.requirement.name}]


def _grades(before: Column, after: Column, runs: Sequence[Run]) -> Grades | None:
    """None for a check on which every score is a plain pass or failure."""
    read = [
        c.reader.attempt(r)
        for c, run in zip((before, after), runs, strict=True)
        if c.reader
        for r in _distinct_scores(c, [run])
    ]
    values = {0.0, 1.0, *(one.value for one in read if one.value is not None)}
    marked = not after.meaning.whole and all(one.outcome is not Outcome.SCORED for one in read)
    low, high = after.requirement.scale or (min(values), max(values))
    return Grades(high - low, marked) if len(values) > 2 or not marked or (low, high) != (0, 1) else None


def _rows(
    pairing: CasePairing, before: Scorecard, after: Scorecard, old: Sequence[CaseResult], new: Sequence[CaseResult]
) -> Iterator[PairedCase]:
    not_run = unmeasured(Cause.NOT_RUN)
    for i, j in pairing.on(old, new):
        if i is not None and j is not None:
            was, now = before.cases[i], after.cases[j]
            yield PairedCase(now if now.digest or now.id in after.attempts else was, was.id, old[i], new[j])
        elif i is not None:
            yield PairedCase(before.cases[i], before.cases[i].id, old[i], not_run)
        elif j is not None:
            yield PairedCase(after.cases[j], after.cases[j].id, not_run, new[j])
