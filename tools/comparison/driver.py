"""Runs the chosen scenarios, prints each figure as it comes, and ends with the ratios."""

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from comparison import figures, ratios, scenarios


class ScenarioError(Exception):
    pass


def _say(text: str) -> None:
    print(f"tools/bench: {text}", file=sys.stderr, flush=True)


def _measure(scenario: scenarios.Scenario) -> Iterator[figures.Figure]:
    """The scenario's stderr is ours, so it gives the cause of a failure itself."""
    with subprocess.Popen(
        scenario.command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout
        try:
            yield from map(figures.parse, process.stdout)
            process.wait()
        except ValueError as error:
            raise ScenarioError(error) from None
        finally:
            process.send_signal(scenario.stop_signal)
    if process.returncode != 0:
        raise ScenarioError(f"it exited with {process.returncode}")


def _run(name: str, scenario: scenarios.Scenario, values: dict[str, float]) -> bool:
    """Returns whether all went well, and only then adds its figures to `values`."""
    if obstacle := scenario.obstacle():
        _say(f"*** SKIPPED: {name}: {obstacle} ***")
        return os.environ.get("CI") != "true"
    measured = {}
    try:
        for figure in _measure(scenario):
            print(f"{name:<21} {figures.describe(figure)}", flush=True)
            measured[figure.key] = figure.value
    except ScenarioError as error:
        _say(f"{name} failed: {error}")
        return False
    values.update(measured)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench", usage="%(prog)s [--quick] [SCENARIO...]")
    for name in ("--bench", "--slipwayd", "--scratch"):
        parser.add_argument(name, type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--quick", action="store_true", help="only show that the scenarios work")
    parser.add_argument("chosen", nargs="*", metavar="SCENARIO", help="default: all but variants")
    options = parser.parse_intermixed_args()
    known = scenarios.find(
        scenarios.Setup(options.bench, options.slipwayd, options.scratch, options.quick)
    )
    for name in options.chosen:
        if name not in known:
            parser.error(f'there is no scenario "{name}"; choose from: {" ".join(known)}')

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    by_default = [name for name, scenario in known.items() if scenario.is_default]
    values: dict[str, float] = {}
    failed = [
        name
        for name in dict.fromkeys(options.chosen or by_default)
        if not _run(name, known[name], values)
    ]
    if rows := ratios.table(values):
        print("", *rows, sep="\n", flush=True)
    if failed:
        _say(f"failed: {' '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
