"""Generates `slipway.v1` from the API's protos when the package is built.

Run as a script, it generates into src/, for type checkers and editors.
"""

import importlib.metadata
import importlib.resources
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from google.api import annotations_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

HERE = Path(__file__).resolve().parent
# A source distribution has its own copies of what the checkout keeps at its top.
TOP = HERE if (HERE / "PKG-INFO").exists() else HERE.parents[1]
API = "slipway/v1"


def plugin(name: str) -> str:
    """A program of mypy-protobuf, which is not on PATH if the environment is not activated."""
    files = importlib.metadata.files("mypy-protobuf") or []
    [program] = [file.locate() for file in files if file.name == f"protoc-gen-{name}"]
    return f"--plugin=protoc-gen-{name}={Path(program).resolve()}"


def exports(descriptors: FileDescriptorSet) -> str:
    """The text of an __init__.py that has every message, enum and stub by its bare name."""
    lines = ['"""The messages, enums and stubs of Slipway\'s API. Generated."""', ""]
    for file in descriptors.file:
        module = Path(file.name).stem + "_pb2"
        names = [message.name for message in file.message_type]
        for enum in file.enum_type:
            names += [enum.name, *(value.name for value in enum.value)]
        lines += [f"from .{module} import {name} as {name}" for name in names]
        stubs = [f"{service.name}Stub" for service in file.service]
        lines += [f"from .{module}_grpc import {stub} as {stub}" for stub in stubs]
    return "\n".join(lines) + "\n"


def generate(output: Path) -> None:
    """Replaces the folder slipway/v1 under `output`."""
    protos = sorted((TOP / "proto" / API).glob("*.proto"))
    if not protos:
        raise FileNotFoundError(
            f"{TOP / 'proto' / API} has no protos; build the package in a whole checkout"
        )
    shutil.rmtree(output / API, ignore_errors=True)
    includes = [
        TOP / "proto",
        importlib.resources.files("grpc_tools") / "_proto",
        Path(annotations_pb2.__file__).parents[2],
    ]
    with tempfile.NamedTemporaryFile() as descriptors:
        command = [sys.executable, "-m", "grpc_tools.protoc"]
        command += [f"--proto_path={folder}" for folder in includes]
        command += [f"--python_out={output}", f"--grpc_python_out={output}"]
        command += [plugin("mypy"), f"--mypy_out=quiet:{output}"]
        command += [plugin("mypy_grpc"), f"--mypy_grpc_out=quiet:{output}"]
        command += [f"--descriptor_set_out={descriptors.name}", *map(str, protos)]
        subprocess.run(command, check=True)
        text = exports(FileDescriptorSet.FromString(descriptors.read()))
    (output / API / "__init__.py").write_text(text)


class Dependencies(MetadataHookInterface):
    """Requires the oldest grpcio and protobuf that the generated code accepts."""

    def update(self, metadata: dict[str, Any]) -> None:
        generator = importlib.metadata.distribution("grpcio-tools")
        [protobuf] = [
            specifier.version
            for requirement in map(Requirement, generator.requires or [])
            for specifier in requirement.specifier
            if requirement.name == "protobuf" and specifier.operator == ">="
        ]
        metadata["dependencies"] = [
            "googleapis-common-protos>=1.70",
            f"grpcio>={generator.version}",
            f"protobuf>={protobuf}",
        ]


class GeneratedFiles(BuildHookInterface):  # type: ignore[type-arg]
    """Adds the stubs to a wheel, and the protos to a source distribution."""

    _scratch: Path | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        included = build_data["force_include"]
        if self.target_name == "sdist":
            included[str(TOP / "proto" / API)] = f"proto/{API}"
            included[str(TOP / "LICENSE")] = "LICENSE"
        elif version == "editable":
            generate(HERE / "src")
        else:
            self._scratch = Path(tempfile.mkdtemp())
            generate(self._scratch)
            included[str(self._scratch / API)] = API
            included[str(TOP / "LICENSE")] = "slipway/LICENSE"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch)


if __name__ == "__main__":
    generate(HERE / "src")
