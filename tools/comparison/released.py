"""The scenario `released`: `latency` against the last release's slipwayd, and against today's."""

import statistics
import subprocess
from pathlib import Path

from comparison import arguments, figures

_BUILD_RELEASED = Path(__file__).resolve().parents[1] / "build-released"
_ROUNDS = 7


def _latency_millis(bench: str, slipwayd: str, directory: Path, quick: bool) -> float:
    command = [bench, slipwayd, str(directory), *(["--quick"] if quick else []), "latency"]
    lines = subprocess.check_output(command, text=True).splitlines()
    return {figure.key: figure.value for figure in map(figures.parse, lines)}["latency.p50"]


def compare(bench: str, slipwayds: dict[str, str], directory: Path, quick: bool) -> None:
    """`slipwayds` maps the start of a figure's key to its program."""
    rounds = 2 if quick else _ROUNDS
    samples: dict[str, list[float]] = {side: [] for side in slipwayds}
    order = list(slipwayds)
    for number in range(rounds):
        for side in order:
            own = directory / f"{side}-{number}"
            samples[side].append(_latency_millis(bench, slipwayds[side], own, quick))
        # Neither side always runs on what the other has left for the disk to write.
        order.reverse()
    for side, values in samples.items():
        name = f"{side}: submit to Succeeded, p50, median of {rounds} rounds"
        figures.report(f"{side}.p50", name, statistics.median(values), "ms")


def main() -> None:
    given = arguments.parse()
    bench, current = given.words
    released = subprocess.check_output([_BUILD_RELEASED], text=True).strip()
    slipwayds = {"released": f"{released}/slipwayd", "current": current}
    compare(bench, slipwayds, given.directory, given.quick)


if __name__ == "__main__":
    main()
