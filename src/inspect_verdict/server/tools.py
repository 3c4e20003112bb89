"""The server's tools. Their docstrings are what an agent reads."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec.structs import asdict, replace
from pydantic import Field

from inspect_verdict import analysis, compare
from inspect_verdict.decide import AcceptancePolicy
from inspect_verdict.server import results
from inspect_verdict.server.root import Root

Document = dict[str, object]
Evidence = Annotated[str, Field(description="A log, a folder of logs or a stored report.")]
Policy = Annotated[str | None, Field(description="A policy file. Without one, every case must pass every check.")]
AnalysisPolicy = Annotated[str | None, Field(description="A policy file. Without one, no threshold applies.")]
Latest = Annotated[bool, Field(description="Use only the newest run of each task and model.")]


@dataclass(frozen=True)
class Tools:
    """Each method whose name starts with `eval_` is a tool, and reads only within `root`."""

    root: Root

    def eval_acceptance_report(
        self,
        evidence: Evidence,
        policy: Policy = None,
        min_pass_rate: Annotated[float | None, Field(description="From 0 to 1, if the policy sets none.")] = None,
        baseline: Annotated[str | None, Field(description="Evidence that it must be no worse than.")] = None,
        latest: Latest = False,
        offset: Annotated[int, Field(ge=0, description="How many of the cases that did not pass to skip.")] = 0,
    ) -> Document:
        """Decide whether a run can ship: accept, reject, or indeterminate when the evidence falls short.

        Each finding says what is wrong and what resolves it. `cases` lists failed cases, then unmeasured ones.
        """
        rules = self.root.policy(policy, min_pass_rate=min_pass_rate)
        earlier = None if baseline is None else self.root.report(baseline, latest)
        return results.acceptance(rules.evaluate(self.root.report(evidence, latest), earlier), offset)

    def eval_compare(
        self,
        baseline: Evidence,
        candidate: Evidence,
        policy: Policy = None,
        margin: Annotated[float | None, Field(description="The drop to tolerate as noise, such as 0.02.")] = None,
        allow_legacy_identity: Annotated[bool, Field(description="Pair old multivon-eval cases by prompt.")] = False,
        latest: Latest = False,
    ) -> Document:
        """Decide whether the candidate is worse than the baseline, case by case, and quote the cases that regressed.

        One regression rejects, unless `margin` or the policy's [baseline] table says otherwise.
        """
        rules = self.root.policy(policy).with_baseline(margin=margin, allow_legacy_identity=allow_legacy_identity)
        own = rules.baseline
        strict = own is None or (own.fail_on_regression is None and own.margin is None)
        before, after = self.root.report(baseline, latest), self.root.report(candidate, latest)
        return results.comparison(compare(before, after, rules, fail_on_regression=strict))

    def eval_case(
        self, evidence: Evidence, case_id: str | int, policy: Policy = None, latest: Latest = False
    ) -> Document:
        """Show one case: its input and target, and each attempt's tool calls, answer and results."""
        return results.one_case(self.root.decision(evidence, policy, latest), str(case_id))

    def eval_rank(
        self,
        evidence: Evidence,
        policy: AnalysisPolicy = None,
        prefer: Literal["cost", "tokens", "seconds"] | None = None,
        margin: Annotated[float | None, Field(description="With `prefer`: how far behind the best, as 0.02.")] = None,
    ) -> Document:
        """Rank models on their shared cases. `ranks` are the best and worst place that each may hold.

        `choice` is the best model that the policy accepts or, with `prefer`, the cheapest shown to be within `margin`.
        """
        return asdict(analysis.rank(self.root.report(evidence), self._policy(policy), prefer=prefer, margin=margin))

    def eval_history(self, evidence: Evidence, policy: AnalysisPolicy = None, across_models: bool = False) -> Document:
        """Find the runs at which each figure shifted for good, and the broken and flaky cases. Newest come first."""
        found = analysis.history(self.root.report(evidence), self._policy(policy), across_models=across_models)
        # A long list loses its end, which must not be the latest news.
        dated = ("points", "changes", "blips", "events")
        series = (replace(one, **{name: getattr(one, name)[::-1] for name in dated}) for one in found.series)
        return asdict(replace(found, series=tuple(series)))

    def eval_plan(
        self,
        evidence: Evidence,
        detect: Annotated[float, Field(description="The fall to find: 0.05 is five points.")],
        candidate: Annotated[str | None, Field(description="A second run on the same cases.")] = None,
        power: float = 0.8,
        policy: AnalysisPolicy = None,
    ) -> Document:
        """From a pilot run, say how many cases, calls and dollars it takes to find a fall, for 1 to 8 epochs."""
        pilot, second = self.root.report(evidence), None if candidate is None else self.root.report(candidate)
        return asdict(analysis.plan(pilot, second, detect=detect, power=power, policy=self._policy(policy)))

    def eval_publish(
        self,
        evidence: Evidence,
        policy: AnalysisPolicy = None,
        datasets: Annotated[tuple[str, ...], Field(description="Each [TASK=]OWNER/NAME[@REVISION][:TASK_ID].")] = (),
    ) -> Document:
        """Draft a model card section and the Hub's result files, under `files`. It writes and uploads nothing."""
        return asdict(analysis.publish(self.root.report(evidence), None, self._policy(policy), datasets=datasets))

    def _policy(self, path: str | None) -> AcceptancePolicy | None:
        return None if path is None else self.root.policy(path)
