"""Where the tests find the checkout, the programs, and what tools/setup installs."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
BIN = Path(os.environ.get("SLIPWAY_BIN", BUILD / "bin"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "slipway"


def conda_program(purpose, name):
    """A program from tools/packages/PURPOSE.conda. The test is skipped without it."""
    path = CACHE / "conda" / purpose / "bin" / name
    if not path.exists():
        pytest.skip(f"{path} is missing: run `tools/setup {purpose}`, which needs micromamba")
    return path
