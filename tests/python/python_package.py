"""Installs the Python package, and runs functions of the tests against it.

They run in the package's own virtual environment. This process has Debian's grpcio, and modules
of its own under the name `slipway`.
"""

import inspect
import json
import subprocess
import textwrap

import pytest

from support.cli import Background
from support.paths import CACHE
from support.waiting import TIMEOUT

INSTALL_TIMEOUT = 600

_MAIN = """
import json, pathlib, sys
result = {name}(*json.loads(sys.argv[1]))
pathlib.Path(sys.argv[2]).write_text(json.dumps(result))
"""


def tool(name):
    """A program from tools/packages/python.pip."""
    path = CACHE / "pip/python/bin" / name
    if not path.exists():
        pytest.skip(f"{path} is missing: run `tools/setup python`")
    return path


def succeed(*command, **options):
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=INSTALL_TIMEOUT, check=False, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(requirement, directory):
    """Installs into a new, empty virtual environment, and returns its interpreter."""
    succeed(tool("python"), "-m", "venv", "--without-pip", directory)
    interpreter = directory / "bin/python"
    succeed(tool("pip"), "--python", interpreter, "install", "--no-compile", requirement)
    return interpreter


class Program(Background):
    def __init__(self, process, output, result):
        super().__init__(process, output)
        self._result = result

    def result(self):
        assert self.process.wait(TIMEOUT) == 0, self.output
        return json.loads(self._result.read_text())


class Python:
    """Runs in the directory and with the variables of `cli`, and so shares its own server.

    A function sees nothing of its module. Its arguments and its result travel as JSON.
    """

    def __init__(self, interpreter, cli):
        self.interpreter = interpreter
        self._cli = cli
        self._programs = []
        cli.env["PATH"] = f"{cli.bin_dir}:/usr/bin:/bin"
        for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "GRPC_ENABLE_FORK_SUPPORT"):
            cli.env.pop(name, None)

    def __call__(self, function, *arguments):
        return self.start(function, *arguments).result()

    def start(self, function, *arguments):
        stem = self._cli.directory / f"program-{len(self._programs)}"
        script, output, result = (stem.with_suffix(end) for end in (".py", ".out", ".json"))
        source = textwrap.dedent(inspect.getsource(function))
        script.write_text(source + _MAIN.format(name=function.__name__))
        with open(output, "wb") as file:
            process = subprocess.Popen(
                [self.interpreter, "-u", script, json.dumps(arguments), result],
                cwd=self._cli.directory,
                env=self._cli.env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        self._programs.append(Program(process, output, result))
        return self._programs[-1]

    def close(self):
        for program in self._programs:
            program.process.kill()
            program.process.wait()
