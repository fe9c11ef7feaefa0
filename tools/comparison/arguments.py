"""The command line that the driver gives to each scenario of this package."""

import argparse
import signal
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Arguments:
    """`directory` is the scenario's own. `words` are what `scenarios` gives to this one alone."""

    directory: Path
    quick: bool
    words: list[str]


def parse() -> Arguments:
    """Also makes the directory, and has the driver's SIGTERM run the scenario's clean-up."""
    parser = argparse.ArgumentParser()
    parser.add_argument("directory", type=Path)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    options.directory.mkdir()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    return Arguments(options.directory.resolve(), options.quick, options.words)
