"""What repeated trials of the same cases show."""

from collections.abc import Mapping


def pass_hat_k(cases: Mapping[int, int], epochs: int) -> tuple[float, ...]:
    """The chance that k trials of a case all pass, for k from 1 to `epochs`, without bias.

    `cases` says how many cases passed each number of their `epochs` trials.
    """
    total = sum(cases.values())
    chances = dict.fromkeys(cases, 1.0)
    curve = []
    for drawn in range(epochs):
        chances = {passed: chance * max(passed - drawn, 0) / (epochs - drawn) for passed, chance in chances.items()}
        curve.append(sum(chance * cases[passed] for passed, chance in chances.items()) / total)
    return tuple(curve)
