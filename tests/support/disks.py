"""Small file systems, for a test to fill. Mounting one takes root."""

import contextlib
import errno
import subprocess


def mount(directory, megabytes):
    size = f"size={megabytes}m"
    subprocess.run(["mount", "-t", "tmpfs", "-o", size, "slipway-test", directory], check=True)


def unmount(directory):
    subprocess.run(["umount", "--lazy", directory], check=True)


@contextlib.contextmanager
def filled(directory):
    assert directory.is_mount()
    ballast = directory / "ballast"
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
