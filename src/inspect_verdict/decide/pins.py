"""A policy with the files that it names."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from inspect_verdict.base.canonical import digest_of
from inspect_verdict.cases.manifest import CaseManifest
from inspect_verdict.decide.calibration import Calibration
from inspect_verdict.decide.policy import AcceptancePolicy


@dataclass(frozen=True)
class Pins:
    """`calibrations` are by check."""

    policy: AcceptancePolicy
    manifest: CaseManifest | None
    calibrations: Mapping[str, Calibration]

    @classmethod
    def load(cls, policy: AcceptancePolicy, compared: bool = False) -> "Pins":
        """A run that is `compared` with a baseline may not regress at all, unless the policy says otherwise."""
        rules = policy.baseline
        if compared and (rules is None or (rules.fail_on_regression is None and rules.margin is None)):
            policy = policy.with_baseline(fail_on_regression=True)
        calibrations = {check.name: Calibration.load(check.calibration) for check in policy.checks if check.calibration}
        return cls(policy, CaseManifest.load(policy.manifest) if policy.manifest else None, calibrations)

    @property
    def digest(self) -> str:
        """A file's digest stands for its path, so the same policy has the same digest on every machine."""
        checks = tuple(
            replace(check, calibration=self.calibrations[check.name].digest) if check.calibration else check
            for check in self.policy.checks
        )
        return digest_of(replace(self.policy, checks=checks, manifest=self.manifest.digest if self.manifest else None))
