"""Which baseline run goes with which candidate run, and which case with which."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from inspect_verdict.base import VerdictError, digest_of, listing
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.outcomes import CaseResult
from inspect_verdict.evidence import Report, Run

Link = tuple[int | None, int | None]
"""A case's place in the baseline's card and in the candidate's. None where that run never got to it."""


def baseline_run(candidate: Run, baseline: Report, by_task: bool) -> Run | None:
    """The run that `candidate` is compared with. Among several of its task, the model and then the cases decide.

    Last comes the variant whose settings are nearest.
    """
    runs = [run for run in baseline.runs if not by_task or run.info.task == candidate.info.task]
    if len(runs) > 1:
        runs = [run for run in runs if run.info.model == candidate.info.model] or runs
    if len(runs) > 1:
        digests = {attempt.digest for attempt in candidate.attempts}
        runs = [run for run in runs if not digests.isdisjoint(attempt.digest for attempt in run.attempts)] or runs
    if len(runs) > 1:
        distances = [len(run.info.settings.items() ^ candidate.info.settings.items()) for run in runs]
        runs = [run for run, distance in zip(runs, distances, strict=True) if distance == min(distances)]
    if len(runs) > 1:
        raise VerdictError(
            f"The baseline has {len(runs)} runs that {candidate.info.task} on {candidate.info.model} could be compared "
            f"with: {listing([run.info.logs[-1] for run in runs], 3)}. Name one log, or use --latest for reruns."
        )
    return runs[0] if runs else None


@dataclass(frozen=True)
class CasePairing:
    """Which case of a baseline goes with which of a candidate.

    `twins` are identical cases that no id tells apart. `unnamed` cases were expected, and neither run names them.
    """

    links: Sequence[Link] = ()
    twins: Sequence[tuple[Sequence[int], Sequence[int]]] = ()
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    unnamed: int = 0

    def on(self, before: Sequence[CaseResult], after: Sequence[CaseResult]) -> Iterator[Link]:
        """Every pair, for one check. Twins are a multiset: like goes with like, so their order changes nothing."""
        yield from self.links
        for old, new in self.twins:
            alike, old, new = _match(old, new, before.__getitem__, after.__getitem__)
            yield from alike
            ranked = sorted(old, key=lambda i: _rank(before[i])), sorted(new, key=lambda i: _rank(after[i]))
            yield from zip(*ranked, strict=False)


def _rank(result: CaseResult) -> tuple[str, float]:
    return result.outcome, result.value or 0.0


def _match(
    old: Iterable[int], new: Iterable[int], old_key: Callable[[int], Hashable], new_key: Callable[[int], Hashable]
) -> tuple[list[tuple[int, int]], list[int], list[int]]:
    """Pairs with equal keys, in order, and what is left of each side."""
    waiting: dict[Hashable, list[int]] = defaultdict(list)
    for index in reversed(list(old)):
        waiting[old_key(index)].append(index)
    pairs, unmatched = [], []
    for index in new:
        if queue := waiting.get(new_key(index)):
            pairs.append((queue.pop(), index))
        else:
            unmatched.append(index)
    return pairs, sorted(index for queue in waiting.values() for index in queue), unmatched


def pair_cases(before: Scorecard, after: Scorecard) -> CasePairing:
    """Pair two runs' cases: by id and digest, and then by digest alone."""
    old, new = before.cases, after.cases
    known = [i for i, case in enumerate(old) if case.digest], [i for i, case in enumerate(new) if case.digest]
    same, gone, come = _match(*known, lambda i: (old[i].id, old[i].digest), lambda i: (new[i].id, new[i].digest))
    by_digest: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (cases, indices) in enumerate(((old, gone), (new, come))):
        for index in indices:
            by_digest[cases[index].digest][side].append(index)
    twins, gone, come = [], [], []
    for olds, news in by_digest.values():
        if len(olds) == len(news) == 1:
            same.append((olds[0], news[0]))
        elif olds and news:
            twins.append((olds, news))
        gone += olds[len(news) :]
        come += news[len(olds) :]
    gone += (i for i, case in enumerate(old) if not case.digest)
    come += (i for i, case in enumerate(new) if not case.digest)
    return _with_leftovers(before, after, same, twins, gone, come)


def pair_prompts(before: Scorecard, after: Scorecard, baseline: Report, candidate: Report) -> CasePairing:
    """Pair two runs' cases by prompt text and order, for records that never had identity."""
    old, new = _prompts(before, baseline), _prompts(after, candidate)
    same, gone, come = _match(old, new, old.__getitem__, new.__getitem__)
    gone += (index for index in range(len(before.cases)) if index not in old)
    come += (index for index in range(len(after.cases)) if index not in new)
    return _with_leftovers(before, after, same, [], gone, come)


def _prompts(card: Scorecard, report: Report) -> dict[int, str]:
    """A digest of each prompt, by its case's place in the card, in the order of the records."""
    places = {case.id: index for index, case in enumerate(card.cases) if case.id in card.attempts}
    firsts = sorted((card.attempts[name][0] for name in places), key=lambda attempt: (attempt.log, attempt.position))
    return {places[attempt.case_id]: digest_of(detail.input) for attempt, detail in report.details(firsts)}


def _with_leftovers(
    before: Scorecard,
    after: Scorecard,
    same: Sequence[Link],
    twins: Sequence[tuple[Sequence[int], Sequence[int]]],
    gone: list[int],
    come: list[int],
) -> CasePairing:
    """Sorts the cases without a partner into changed, added, removed and merely not run."""
    old, new = before.cases, after.cases

    def known(card: Scorecard, index: int) -> bool:
        return bool(card.cases[index].digest) or card.cases[index].id in card.attempts

    namesakes, gone, come = _match(gone, come, lambda i: old[i].id, lambda i: new[i].id)
    changed = {(i, j): new[j].id for i, j in namesakes if known(before, i) and known(after, j)}
    links: list[Link] = [*same, *(link for link in namesakes if link not in changed)]
    # Cases that the other run counts but does not name, as after --limit, were not dropped from its dataset.
    unrun_after = {i for i in gone if len(gone) <= after.unnamed or not known(before, i)}
    unrun_before = {i for i in come if len(come) <= before.unnamed or not known(after, i)}
    links += [*((i, None) for i in sorted(unrun_after)), *((None, i) for i in sorted(unrun_before))]
    return CasePairing(
        links,
        twins,
        added=tuple(new[i].id for i in come if i not in unrun_before),
        removed=tuple(old[i].id for i in gone if i not in unrun_after),
        changed=tuple(changed.values()),
        unnamed=max(after.unnamed - len(unrun_after), before.unnamed - len(unrun_before), 0),
    )
