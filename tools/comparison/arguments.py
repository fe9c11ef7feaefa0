"""The command line that the driver gives to each scenario of this package."""

import argparse
from pathlib import Path


def parse() -> tuple[Path, bool]:
    """Returns the scenario's own directory, newly made, and whether to be quick."""
    parser = argparse.ArgumentParser()
    parser.add_argument("directory", type=Path)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    options.directory.mkdir()
    return options.directory.resolve(), options.quick
