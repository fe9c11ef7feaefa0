"""Which figures are compared, and the target of each comparison."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from comparison.figures import rounded, verdict


@dataclass(frozen=True)
class Ratio:
    """Of two figures, each named by its key."""

    name: str
    numerator: str
    denominator: str
    at_least: float | None = None
    at_most: float | None = None


RATIOS = (
    Ratio("submit to Succeeded", "ray.latency", "latency.p50", at_least=100),
    Ratio("jobs a second", "jobs.rate", "ray.jobs", at_least=200),
    Ratio("creates a second", "creates.rate", "apiserver.creates", at_least=8),
    Ratio("creates beside bare gRPC", "creates.rate", "echo.rate"),
    Ratio("change to event", "apiserver.event", "event.p99", at_least=5),
    Ratio("start to ready", "ray.start", "start.p50", at_least=50),
    Ratio("idle memory", "ray.memory", "memory.pss", at_least=25),
    Ratio("wide job's CPU time", "large.cpu", "small.cpu", at_most=10),
    Ratio("wide job's memory", "large.memory", "small.memory", at_most=10),
    Ratio("wide job's requests", "large.requests", "small.requests", at_most=10),
)


def _row(ratio: Ratio, numerator: float, denominator: float) -> str:
    value = numerator / denominator if denominator else math.nan
    keys = f"{ratio.numerator} / {ratio.denominator}"
    sides = f"{rounded(numerator)} / {rounded(denominator)}"
    text = f"{ratio.name:<25} {keys:<33} {sides:>18} = {rounded(value):>7}"
    if ratio.at_least is not None:
        text += f"   target: at least {ratio.at_least:g}, {verdict(value >= ratio.at_least)}"
    if ratio.at_most is not None:
        text += f"   target: at most {ratio.at_most:g}, {verdict(value <= ratio.at_most)}"
    return text


def table(values: Mapping[str, float]) -> list[str]:
    """A row for each ratio that has both its sides in `values`."""
    return [
        _row(ratio, values[ratio.numerator], values[ratio.denominator])
        for ratio in RATIOS
        if ratio.numerator in values and ratio.denominator in values
    ]
