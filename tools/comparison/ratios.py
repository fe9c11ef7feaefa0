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
    over: float | None = None
    at_least: float | None = None
    at_most: float | None = None


RATIOS = (
    Ratio("submit to Succeeded", "ray.latency", "latency.p50", at_least=100),
    Ratio("latency beside HyperQueue", "hyperqueue.journal.latency", "latency.p50"),
    Ratio("latency beside the release", "current.p50", "released.p50", at_most=1),
    Ratio("jobs a second", "jobs.rate", "ray.jobs", at_least=200),
    Ratio("jobs beside HyperQueue", "jobs.rate", "hyperqueue.journal.jobs", over=1),
    Ratio("  with as many clients", "jobs.rate", "hyperqueue.journal.jobs.alike"),
    Ratio("jobs beside it with no journal", "jobs.rate", "hyperqueue.jobs"),
    Ratio("jobs beside Slurm", "jobs.rate", "slurm.jobs", at_least=20),
    Ratio("jobs beside bare processes", "jobs.rate", "spawn.rate", at_least=0.5),
    Ratio("creates a second", "creates.rate", "apiserver.creates", at_least=4),
    Ratio("creates in batches", "batch-creates.rate", "apiserver.creates", at_least=10),
    Ratio("creates beside bare gRPC", "creates.rate", "echo.rate"),
    Ratio("change to event", "apiserver.event", "event.p99", at_least=5),
    Ratio("change to many subscribers", "apiserver.subscribers", "subscribers.p99", at_least=5),
    Ratio("start to ready", "ray.start", "start.p50", at_least=50),
    Ratio("idle memory", "ray.memory", "memory.pss", at_least=25),
    Ratio("restart on Slurm", "slurm.restart.single", "slurm.by-hand.single", at_most=1.2),
    Ratio("  of a group", "slurm.restart.group", "slurm.by-hand.group", at_most=1.2),
    Ratio("restart on Kubernetes", "cluster.restart.single", "cluster.by-hand.single", at_most=1.2),
    Ratio("  of a group", "cluster.restart.group", "cluster.by-hand.group", at_most=1.2),
    Ratio("many at once on Slurm", "slurm.experiments", "slurm.bare"),
    Ratio("many at once on Kubernetes", "cluster.experiments", "cluster.direct", at_most=1.2),
    Ratio("wide job's CPU time", "large.cpu", "small.cpu", at_most=10),
    Ratio("wide job's memory", "large.memory", "small.memory", at_most=10),
    Ratio("wide job's requests", "large.requests", "small.requests", at_most=10),
    Ratio("wide job's start-up", "large.startup", "small.startup", at_most=10),
    Ratio("  of one pod's launcher", "large.startup.launcher", "small.startup.launcher"),
    Ratio("wide job's bytes for a pod", "large.pod", "small.pod"),
)


def _row(ratio: Ratio, numerator: float, denominator: float) -> str:
    value = numerator / denominator if denominator else math.nan
    keys = f"{ratio.numerator} / {ratio.denominator}"
    sides = f"{rounded(numerator)} / {rounded(denominator)}"
    text = f"{ratio.name:<30} {keys:<48} {sides:>18} = {rounded(value):>7}"
    if ratio.over is not None:
        text += f"   target: over {ratio.over:g}, {verdict(value > ratio.over)}"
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
