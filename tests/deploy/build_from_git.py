"""A build from a git URL, by someone who is not root.

With a cold ccache it takes many minutes, so this file is not named as pytest's tests are, and runs
only through `tools/test git`. It builds the checkout's last commit.
"""

import contextlib
import re
import shutil
import subprocess
from pathlib import Path

from support.ordinary_user import OrdinaryUser
from support.paths import ROOT

HOUR = 3600


def setting(*command):
    return subprocess.check_output(command, text=True).strip()


def test_a_clone_builds_installs_and_runs_the_pytorch_example():
    with contextlib.closing(OrdinaryUser()) as user:
        home = user.home
        subprocess.run(
            ["git", "clone", "-q", "--bare", "--no-hardlinks", ROOT, home / "slipway.git"],
            check=True,
        )
        shutil.copytree(setting("ccache", "--get-config", "cache_dir"), home / ".cache/ccache")
        # With a copy of npm's cache, the user needs no registry.
        shutil.copytree(
            Path(setting("npm", "config", "get", "cache"), "_cacache"), home / ".npm/_cacache"
        )
        user.env["npm_config_registry"] = setting("npm", "config", "get", "registry")
        user.env["npm_config_offline"] = "true"
        user.own(home)

        user.run("git", "clone", f"file://{home}/slipway.git", "source")
        user.run("source/tools/build", timeout=HOUR)
        user.run("cmake", "--install", "source/build", "--prefix", home / ".local")
        shutil.rmtree(home / "source")
        slipway = home / ".local/bin/slipway"
        try:
            output = user.run(
                slipway, "run", ".local/share/slipway/examples/pytorch-digits/experiment.yaml"
            )
        finally:
            user.run(slipway, "server", "stop")

    [accuracy] = re.findall(r"test accuracy: ([\d.]+)", output)
    assert float(accuracy) > 0.9
