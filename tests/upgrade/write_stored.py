"""Has a released slipwayd write a data directory, for tests/e2e/test_stored_data.py.

usage: PYTHONPATH=tests /usr/bin/python3 -m upgrade.write_stored RELEASED_BIN NAME

NAME.tar.xz gets the directory, and NAME.json what that server answered. Besides finished jobs it
holds "queued", and "unseen", which ended after the server and so left the records of its attempt.
"""

import argparse
import contextlib
import io
import json
import lzma
import os
import socket
import sqlite3
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict

from support import upgrade
from support.api import pb
from support.cli import until_file
from support.deployment import Deployment
from support.paths import ROOT
from support.specs import job

BOOT_ID = Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()
# No machine's, so that a server never takes the recorded process ids for those of live processes.
NO_BOOT_ID = b"00000000-0000-0000-0000-000000000000"


def use(deployment: Deployment) -> dict[str, Any]:
    """Leaves the server stopped, and returns its last answers."""
    deployment.start_slipwayd([*upgrade.HOLDING, "--local-cgroups=off", "--local-gpus=0"])
    client = deployment.client
    upgrade.make_history(client)
    end = deployment.directory / "end"
    cmd = f"echo before; {until_file(end)}; echo after"
    unseen = client.create(job(cmd, meta={"name": "unseen"}))
    client.wait(unseen.id, pb.PHASE_RUNNING)
    queued = client.create(upgrade.coded_spec(client, "queued", namespace=upgrade.HELD))
    client.wait_for(queued.id, lambda status: status.message)

    said = upgrade.answers(client)
    said["events"] = [MessageToDict(event) for event in upgrade.events_after(client, 0)]
    assert deployment.servers["slipwayd"].stop() == 0
    end.touch()
    deployment.wait_for_no_job_processes()
    return said


def pack(data_dir: Path) -> bytes:
    """A tar file of the services' folders, and so with no token. It names no owner."""
    for path in data_dir.glob("*/*.db"):
        # Folds the write-ahead log in, whose checksums a change of the boot id would break.
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for folder in ("experiment", "submitter"):
            tar.add(data_dir / folder, folder, filter=disown)
    return packed.getvalue().replace(BOOT_ID, NO_BOOT_ID)


def disown(info: tarfile.TarInfo) -> tarfile.TarInfo | None:
    info.uid, info.gid, info.uname, info.gname = 0, 0, "", ""
    return None if info.isfifo() else info


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("released_bin", type=Path)
    parser.add_argument("name")
    arguments = parser.parse_args()
    released = arguments.released_bin.resolve()
    private = [socket.gethostname(), f"{Path.home()}/", str(ROOT), str(released)]
    private += [f"{name}={value}" for name, value in os.environ.items()]
    # The server passes some of its variables on to jobs, and records them.
    os.environ.clear()
    os.environ["PATH"] = "/usr/bin:/bin"

    with (
        tempfile.TemporaryDirectory(prefix="slipway-stored-", dir="/tmp") as directory,
        contextlib.closing(Deployment(Path(directory), bin_dir=released)) as deployment,
    ):
        text = json.dumps(use(deployment), indent=1, sort_keys=True, ensure_ascii=False) + "\n"
        packed = pack(deployment.data_dir)
        private.append(deployment.token)

    content = packed + text.encode()
    if found := [each for each in private if os.fsencode(each) in content]:
        raise SystemExit(f"nothing was stored, since the directory holds {found}")
    Path(f"{arguments.name}.tar.xz").write_bytes(lzma.compress(packed))
    Path(f"{arguments.name}.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
