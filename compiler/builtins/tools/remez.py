"""Weighted minimax fits of polynomials and rational functions, by Remez's exchange."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from mpmath import mp, mpf  # type: ignore[import-untyped]

Function = Callable[[mpf], mpf]

GRID_POINTS = 600
MAX_EXCHANGES = 40
LEVELLING_ROUNDS = 6


@dataclass(frozen=True)
class Sample:
    """The function's value at x, and the factor by which an error there counts."""

    x: mpf
    value: mpf
    weight: mpf


@dataclass(frozen=True)
class Ratio:
    """Coefficients from the constant term up. The denominator's first is 1."""

    numerator: list[mpf]
    denominator: list[mpf]

    def error(self, sample: Sample) -> mpf:
        """The signed, weighted error at one sample."""
        value = evaluate(self.numerator, sample.x) / evaluate(self.denominator, sample.x)
        return (value - sample.value) * sample.weight


def evaluate(coefficients: Sequence[mpf], x: mpf) -> mpf:
    """A polynomial's value."""
    total = mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def grid(low: float, high: float, crowding: float) -> list[mpf]:
    """Chebyshev points inside an interval, drawn towards `low` if `crowding` is over 1."""
    angles = (mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS))
    shares = ((1 - mp.cos(angle)) / 2 for angle in angles)
    return [low + (high - low) * t / (t + crowding * (1 - t)) for t in shares]


def level(nodes: Sequence[Sample], degree: int, denominator_degree: int) -> Ratio:
    """The ratio whose errors at the nodes are equal in size and alternate in sign."""
    ratio = Ratio([], [mpf(1)])
    # The error multiplies the denominator; using the previous one keeps the system linear.
    for _ in range(LEVELLING_ROUNDS if denominator_degree else 1):
        rows = [
            [node.x**k for k in range(degree + 1)]
            + [-node.value * node.x**k for k in range(1, denominator_degree + 1)]
            + [(-1) ** i * evaluate(ratio.denominator, node.x) / node.weight]
            for i, node in enumerate(nodes)
        ]
        solution = list(mp.lu_solve(rows, [node.value for node in nodes]))
        ratio = Ratio(solution[: degree + 1], [mpf(1), *solution[degree + 1 : -1]])
    return ratio


def extremes(errors: Sequence[mpf], count: int) -> list[int]:
    """The places of `count` peaks of alternating sign, the highest among them."""
    runs = groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    if len(peaks) < count:
        raise ArithmeticError("the error does not alternate: change the degrees or the grid")
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def minimax(samples: Sequence[Sample], degree: int, denominator_degree: int) -> Ratio:
    """The ratio with the least greatest error over the samples."""
    count = degree + denominator_degree + 2
    places = [int((i + 0.4) * len(samples) / count) for i in range(count)]
    for _ in range(MAX_EXCHANGES):
        ratio = level([samples[i] for i in places], degree, denominator_degree)
        errors = [ratio.error(sample) for sample in samples]
        places = extremes(errors, count)
        peaks = [abs(errors[i]) for i in places]
        if max(peaks) < 1.01 * min(peaks):
            return ratio
    raise ArithmeticError("the exchange does not settle: change the degrees or the grid")
