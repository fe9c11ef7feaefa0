"""A measured figure, as the line of JSON that a scenario prints and as a person reads it."""

import json
import math
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Figure:
    """`key` is what a ratio knows it by. `below` and `above` are targets on `value`."""

    key: str
    name: str
    value: float
    unit: str
    below: float | None = None
    above: float | None = None


def report(key: str, name: str, value: float, unit: str, below: float | None = None) -> None:
    """Hands a figure from a scenario to the driver."""
    print(json.dumps(asdict(Figure(key, name, value, unit, below))), flush=True)


def parse(line: str) -> Figure:
    """Raises ValueError for a line that is not a figure."""
    try:
        figure = Figure(**json.loads(line))
        numbers = (figure.value, figure.below or 0, figure.above or 0)
        if all(math.isfinite(number) for number in numbers):
            return figure
    except (TypeError, ValueError):
        pass
    raise ValueError(f"this is not a figure: {line.strip()}")


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def rounded(value: float) -> str:
    return f"{value:,.{2 if abs(value) < 10 else 1 if abs(value) < 1000 else 0}f}"


def describe(figure: Figure) -> str:
    text = f"{figure.name:<64} {rounded(figure.value):>9} {figure.unit:<4}"
    if figure.below is not None:
        text += f" target: under {figure.below:g}, {verdict(figure.value < figure.below)}"
    if figure.above is not None:
        text += f" target: over {figure.above:g}, {verdict(figure.value > figure.above)}"
    return text.rstrip()


def percentile(samples: list[float], fraction: float) -> float:
    """By nearest rank, as slipway-bench takes it."""
    return sorted(samples)[math.ceil(fraction * len(samples)) - 1]
