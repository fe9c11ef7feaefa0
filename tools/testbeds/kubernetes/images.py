"""Container images, made from this machine's files: there is no registry."""

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from pathlib import Path

from testbeds.kubernetes import programs
from testbeds.kubernetes.state import CONTAINERD_SOCKET
from testbeds.processes import run

PAUSE = "localhost/pause:1"
BUSYBOX = "localhost/busybox:1"
# BusyBox, with an entrypoint that runs its first argument as a script.
ENTRYPOINT = "localhost/entrypoint:1"
# Not Alpine, but the name of the image in which Kubeflow's operator looks up a Master.
ALPINE = "docker.io/library/alpine:3.10"
# Holds no program. With the host's /usr mounted, it runs the host's.
HOST = "localhost/host:1"


def _tar(files: dict[str, bytes], links: dict[str, str], folders: list[str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name in folders:
            entry = tarfile.TarInfo(name)
            entry.type = tarfile.DIRTYPE
            entry.mode = 0o1777 if name == "tmp" else 0o755
            archive.addfile(entry)
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.mode = 0o755
            archive.addfile(entry, io.BytesIO(content))
        for name, target in links.items():
            entry = tarfile.TarInfo(name)
            entry.type = tarfile.SYMTYPE
            entry.linkname = target
            archive.addfile(entry)
    return buffer.getvalue()


_PASSWD = {"etc/passwd": b"root:x:0:0:root:/tmp:/bin/sh\n"}


# A later BusyBox fails a look-up unless every search domain has the name. Its shell prefers its own
# commands to those on the PATH, so a function takes their place.
_OLD_NSLOOKUP = {
    "usr/bin/sh": b"""#!/bin/sh
exec /bin/sh -c 'nslookup() { busybox nslookup "$1" | grep Name:; }; '"$2"
"""
}


def _busybox_layer(more: dict[str, bytes]) -> bytes:
    applets = subprocess.check_output([programs.BUSYBOX, "--list"], text=True).split()
    links = {f"bin/{applet}": "busybox" for applet in applets if applet != "busybox"}
    files = {"bin/busybox": programs.BUSYBOX.read_bytes()}
    return _tar(files | _PASSWD | more, links, ["bin", "etc", "tmp"])


def _host_layer() -> bytes:
    links = {name: f"usr/{name}" for name in ("bin", "sbin", "lib", "lib64")}
    return _tar(_PASSWD, links, ["etc", "tmp", "usr"])


def _programs_layer(paths: list[Path]) -> bytes:
    listing = subprocess.check_output(["ldd", *paths], text=True)
    libraries = sorted(set(re.findall(r"/(\S+) \(0x", listing)))
    files = {library: Path("/", library).read_bytes() for library in libraries}
    files |= {f"usr/bin/{path.name}": path.read_bytes() for path in paths}
    return _tar(files | _PASSWD, {}, ["etc", "tmp"])


def _archive(images: dict[str, tuple[bytes, list[str]]]) -> bytes:
    """Name to (layer, command), in the form that `docker save` writes."""
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    files = {}
    manifest = []
    for number, (name, (layer, command)) in enumerate(images.items()):
        digest = hashlib.sha256(layer).hexdigest()
        config = {
            "architecture": architecture,
            "os": "linux",
            "config": {
                "Env": ["PATH=/usr/bin:/bin"],
                "Entrypoint" if name == ENTRYPOINT else "Cmd": command,
            },
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
        }
        files[f"{digest}.tar"] = layer
        files[f"{number}.json"] = json.dumps(config).encode()
        manifest.append(
            {"Config": f"{number}.json", "RepoTags": [name], "Layers": [f"{digest}.tar"]}
        )
    return _tar(files | {"manifest.json": json.dumps(manifest).encode()}, {}, [])


def _import(archive: bytes, nodes: list[list[str]]) -> None:
    """`nodes` has the command that enters each."""
    ctr = ("ctr", "--address", CONTAINERD_SOCKET, "--namespace", "k8s.io")
    for enter in nodes:
        run(*enter, *ctr, "images", "import", "-", stdin=archive)


def add(names: list[str], paths: list[Path], nodes: list[list[str]]) -> None:
    """Gives containerd an image of these programs and their libraries, under each name."""
    layer = _programs_layer(paths)
    _import(_archive({name: (layer, [paths[0].name]) for name in names}), nodes)


def add_archive(names: list[str], path: Path, nodes: list[list[str]]) -> None:
    """Gives containerd the one image of a `docker save`, under each name."""
    files = {}
    with tarfile.open(path) as archive:
        for entry in archive:
            if content := archive.extractfile(entry):
                files[entry.name] = content.read()
    [image] = json.loads(files["manifest.json"])
    manifest = json.dumps([image | {"RepoTags": names}]).encode()
    parts = {name: files[name] for name in [image["Config"], *image["Layers"]]}
    _import(_tar(parts | {"manifest.json": manifest}, {}, []), nodes)


def load() -> None:
    """Gives the usual images to containerd."""
    busybox = _busybox_layer({})
    archive = _archive(
        {
            PAUSE: (busybox, ["sleep", "2147483647"]),
            BUSYBOX: (busybox, ["sh"]),
            ENTRYPOINT: (busybox, ["sh", "-c"]),
            ALPINE: (_busybox_layer(_OLD_NSLOOKUP), ["sh"]),
            HOST: (_host_layer(), ["sh"]),
        }
    )
    _import(archive, [[]])
