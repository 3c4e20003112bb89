"""The charts and the decimal formats of the analyses."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from msgspec import Struct

from inspect_verdict.render.badges import Tone


class Dot(NamedTuple):
    """A value with its interval. Positions run from 0 to 100, from the left and from the top."""

    x: float
    y: float
    span: tuple[float, float] | None
    tone: Tone
    title: str
    label: str = ""


class Chart(Struct, frozen=True, kw_only=True):
    """Dots on two axes, which only the page draws. `rules` are vertical lines, and ticks are places with labels."""

    caption: str
    dots: tuple[Dot, ...]
    x_ticks: tuple[tuple[float, str], ...]
    y_ticks: tuple[tuple[float, str], ...]
    rules: tuple[tuple[float, Tone], ...] = ()
    joined: bool = False


class Axis(NamedTuple):
    """The range of a chart's axis, with round ends. It turns values into positions from 0 to 100."""

    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Sequence[float]) -> "Axis":
        low, high = min(values), max(values)
        rough = (high - low or abs(high) or 1) / 5
        step = next(size for times in (1, 2, 5, 10) if (size := times * 10.0 ** floor(log10(rough))) >= rough)
        start = floor(low / step + 1e-9) * step
        return cls(start, max(ceil(high / step - 1e-9) * step, start + step), step)

    def from_left(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def from_top(self, value: float) -> float:
        return round(100 - self.from_left(value), 2)

    def span(self, interval: tuple[float, float] | None) -> tuple[float, float] | None:
        return interval and (self.from_top(interval[0]), self.from_top(interval[1]))

    @property
    def ticks(self) -> list[float]:
        return [
            round(self.low + place * self.step, 12) for place in range(round((self.high - self.low) / self.step) + 1)
        ]


def decimal(value: float | None) -> str:
    """A figure to three decimals, or to one if it is large."""
    return "" if value is None else f"{value:.3f}" if abs(value) < 100 else f"{value:,.1f}"


def interval_text(interval: tuple[float, float] | None) -> str:
    """An interval, as `0.120 to 0.340`."""
    return " to ".join(map(decimal, interval or ()))


def dollars(amount: float | None) -> str:
    """An amount to the cent, or to two significant digits if it is smaller."""
    if amount is None:
        return ""
    return f"${amount:,.{max(2, 1 - floor(log10(amount))) if amount > 0 else 0}f}"
