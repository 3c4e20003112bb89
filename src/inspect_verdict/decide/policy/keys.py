"""The keys that several tables of a policy share."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from inspect_verdict.base import suggest
from inspect_verdict.decide.policy.base import Count, Flag, Name, Number, Rate, Table
from inspect_verdict.stats import NAMES, reducer_named

Value = Flag | Number | Annotated[str, Field(strict=True)]
Better = Literal["higher", "lower"]


def _known_reducer(name: str) -> str:
    if name != "all" and reducer_named(name) is None:
        raise ValueError(f"there is no such reducer. {suggest(name, ('all', *NAMES))}")
    return name


def _rising(scale: tuple[float, float]) -> tuple[float, float]:
    if scale[0] >= scale[1]:
        raise ValueError("write the lowest score and then the highest, as in scale = [1, 10].")
    return scale


class ThresholdKeys(Table):
    """The thresholds. One that is left out is inherited: by a slice from each check, and by a check from the top."""

    min_pass_rate: Rate | None = Field(
        default=None, description="The least pass rate. Default: 1, unless a mean is bounded."
    )
    min_mean: Number | None = Field(default=None, description="The least mean score. A case's score needs every epoch.")
    max_mean: Number | None = Field(
        default=None, description="The greatest mean score. Alone, it says that lower is better."
    )
    min_cases: Count | None = Field(default=None, description="The fewest measured cases. Default: 1.")
    min_coverage: Rate | None = Field(
        default=None, description="The least share of expected cases that were measured. Default: 1."
    )
    min_source_groups: Count | None = Field(
        default=None, description="The fewest sources among the measured cases. Default: 1."
    )

    @property
    def bounds_mean(self) -> bool:
        return self.min_mean is not None or self.max_mean is not None


class ScoreKeys(ThresholdKeys):
    """How score values are read. A check inherits these from the top."""

    pass_at: Number | None = Field(default=None, description="A number passes at or above this.")
    pass_values: tuple[Value, ...] | None = Field(default=None, description="Only these values pass.")
    fail_values: tuple[Value, ...] | None = Field(
        default=None, description="These values fail. Other words stay unmeasured."
    )
    better: Better | None = Field(default=None, description="Whether `higher` or `lower` scores are better.")
    scale: Annotated[tuple[Number, Number], AfterValidator(_rising)] | None = Field(
        default=None, description="The range of the scores, which narrows intervals. A score outside it is unmeasured."
    )
    reducer: Annotated[Name, AfterValidator(_known_reducer)] | None = Field(
        default=None,
        description="How a case's epochs become one result: `all`, or one of Inspect's. Default: the log's.",
    )


class FigureKeys(ScoreKeys):
    """Bounds on a figure: in a check on its `metric`, and elsewhere on the log's headline metric alone."""

    metric: Name | None = Field(
        default=None, description="A metric by its name in the log. Default: the first that is no spread."
    )
    min: Number | None = Field(default=None, description="The least that the figure may be.")
    max: Number | None = Field(
        default=None, description="The most that the figure may be. Alone, it says that lower is better."
    )

    @property
    def bounds_figure(self) -> bool:
        return self.min is not None or self.max is not None

    @property
    def passes_only_zero(self) -> bool:
        """Whether `pass_values` says that lower is better, by listing no standard value but those that stand for 0."""
        words = [str(value).lower() for value in self.pass_values or ()]
        standard = [word for word in words if re.fullmatch(r"-?[\d.]+|[cipn]|true|false|yes|no", word)]
        return bool(standard) and set(standard) <= {"0", "0.0", "i", "n", "false", "no"}

    def check_directions(self) -> Self:
        """Refuse bounds that no figure could meet, or that point against the stated direction."""
        for floor, ceiling in (("min", "max"), ("min_mean", "max_mean")):
            least, most = getattr(self, floor), getattr(self, ceiling)
            if least is not None and most is not None:
                if least > most:
                    raise ValueError(f"{floor} = {least:g} is over {ceiling} = {most:g}, so nothing could pass.")
            elif least is not None and (self.better == "lower" or (self.passes_only_zero and floor == "min_mean")):
                said = 'better = "lower"' if self.better else "pass_values, by which 0 passes,"
                raise ValueError(f"{said} and {floor} disagree. For a ceiling, write {ceiling} = {least:g}.")
            elif most is not None and self.better == "higher":
                raise ValueError(
                    f'better = "higher" and {ceiling} disagree. For a ceiling, write better = "lower" beside it.'
                )
        if self.better == "higher" and self.passes_only_zero:
            raise ValueError('better = "higher" and pass_values, by which 0 passes, disagree. Write better = "lower".')
        return self

    @model_validator(mode="after")
    def _directions_agree(self) -> Self:
        return self.check_directions()
