"""Running commands outside the checkout, as someone who is not root."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

NOBODY = 65534


class OrdinaryUser:
    """`nobody` if the tests run as root, else whoever runs them; in an empty home either way."""

    def __init__(self):
        # Not among pytest's directories, which only their owner may enter.
        self.home = Path(tempfile.mkdtemp(prefix="slipway-user-"))
        self.uid = os.getuid() or NOBODY
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.own(self.home)

    def own(self, path):
        subprocess.run(["chown", "--recursive", str(self.uid), path], check=True)

    def run(self, *command, timeout=600):
        """Returns standard output and error. The command must succeed."""
        identity = {} if os.getuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        done = subprocess.run(
            command,
            cwd=self.home,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=timeout,
            **identity,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    def close(self):
        shutil.rmtree(self.home)
