"""What the set-up and the build show of their commands' output."""

import subprocess
from pathlib import Path

from support.paths import ROOT


def quietly(script, directory):
    shell = f'set -euo pipefail; source {ROOT}/tools/common.sh; quietly sh -c "$1"; echo went on'
    command = ["bash", "-c", shell, "build", script]
    env = {"PATH": "/usr/bin:/bin", "HOME": directory, "TMPDIR": directory}
    return subprocess.run(command, env=env, capture_output=True, text=True)


def test_a_long_build_shows_four_lines_and_leaves_no_file(tmp_path):
    done = quietly("seq -f '[%g/400] Building' 400; echo noise >&2", tmp_path)

    assert done.stdout == "went on\n"
    assert done.stderr.splitlines() == [
        f"tools/build: built {steps} of 400 steps" for steps in (100, 200, 300, 400)
    ]
    assert list(tmp_path.iterdir()) == []


def test_a_failure_shows_the_end_of_the_output_and_keeps_all_of_it(tmp_path):
    done = quietly("seq 1000; echo broken >&2; exit 7", tmp_path)

    [log] = tmp_path.iterdir()
    assert (done.returncode, done.stdout) == (7, "")
    assert (
        f"1000\nbroken\ntools/build: this failed, and all of its output is in {log}" in done.stderr
    )
    assert len(Path(log).read_text().splitlines()) == 1001
