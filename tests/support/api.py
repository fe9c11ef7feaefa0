"""The API in Python, generated from proto/ into build/python when first imported.

`pb` has every message, enum value and stub by its bare name: pb.Experiment, pb.PHASE_FAILED,
pb.ExperimentServiceStub, and Google's pb.Status and pb.BadRequest.
"""

import fcntl
import hashlib
import importlib
import shutil
import subprocess
import sys
from types import SimpleNamespace

import google

from support.paths import BUILD, ROOT

_OUTPUT = BUILD / "python"
_ROOTS = [BUILD / "googleapis", ROOT / "proto"]
_PROTOS = {
    path: ".".join(path.relative_to(root).with_suffix("").parts)
    for root in _ROOTS
    for path in sorted(root.rglob("*.proto"))
}


def _generate():
    if not _ROOTS[0].exists():
        raise RuntimeError(f"{_ROOTS[0]} is missing: run tools/build first")
    _OUTPUT.mkdir(exist_ok=True)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in _PROTOS)).hexdigest()
    stamp = _OUTPUT / "stamp"
    with open(stamp, "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.read_text() == digest:
            return
        subprocess.run(
            [
                "protoc",
                f"--plugin=protoc-gen-grpc={shutil.which('grpc_python_plugin')}",
                f"--python_out={_OUTPUT}",
                f"--grpc_out={_OUTPUT}",
                *(f"-I{root}" for root in _ROOTS),
                *_PROTOS,
            ],
            check=True,
        )
        stamp.write_text(digest)


def _load():
    sys.path.insert(0, str(_OUTPUT))
    google.__path__ = [*google.__path__, str(_OUTPUT / "google")]
    names = {}
    for module in _PROTOS.values():
        for suffix in ("_pb2", "_pb2_grpc"):
            names.update(vars(importlib.import_module(module + suffix)))
    return SimpleNamespace(**names)


_generate()
pb = _load()
