"""The package as a user gets it: a wheel, in a virtual environment of its own."""

import contextlib

import pytest
from python_package import Python, install, succeed, tool

from support.paths import ROOT


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Built by way of the source distribution, which is thus shown to be whole."""
    directory = tmp_path_factory.mktemp("dist")
    succeed(tool("pyproject-build"), "--no-isolation", "-o", directory, ROOT / "tools/python")
    [path] = directory.glob("*.whl")
    return path


@pytest.fixture(scope="session")
def interpreter(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("venv"))


@pytest.fixture
def python(interpreter, cli):
    with contextlib.closing(Python(interpreter, cli)) as runner:
        yield runner
