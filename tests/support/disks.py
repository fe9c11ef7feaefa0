"""File systems that fill up or hang. Mounting one takes root."""

import contextlib
import errno
import os
import subprocess


def mount(directory, megabytes):
    size = f"size={megabytes}m"
    subprocess.run(["mount", "-t", "tmpfs", "-o", size, "slipway-test", directory], check=True)


def unmount(directory):
    subprocess.run(["umount", "--lazy", directory], check=True)


@contextlib.contextmanager
def filled(directory, name="ballast"):
    assert directory.is_mount()
    ballast = directory / name
    with open(ballast, "wb", buffering=0) as file:
        try:
            while True:
                file.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
    try:
        yield
    finally:
        ballast.unlink()


@contextlib.contextmanager
def hung(directory):
    """Every use of the directory waits, as on a dead NFS server, and fails once this is over."""
    server = os.open("/dev/fuse", os.O_RDWR)
    try:
        options = f"fd={server},rootmode=40000,user_id=0,group_id=0"
        mounting = ["mount", "--internal-only", "--no-canonicalize", "-t", "fuse", "-o", options]
        subprocess.run([*mounting, "slipway-test", directory], check=True, pass_fds=[server])
        try:
            yield
        finally:
            subprocess.run(["umount", "--lazy", "--no-canonicalize", "-i", directory], check=True)
    finally:
        os.close(server)
