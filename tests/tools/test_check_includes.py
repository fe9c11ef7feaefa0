"""The include rules that tools/lint checks."""

import subprocess
import sys

import pytest

from support.paths import ROOT


def check(directory, includes):
    for file, header in includes.items():
        (directory / file).parent.mkdir(parents=True, exist_ok=True)
        (directory / file).write_text(f'#include "{header}"\n')
    command = [sys.executable, ROOT / "tools/check_includes.py", *includes]
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert (done.returncode == 0) == (not done.stderr)
    return done.stderr


@pytest.mark.parametrize(
    ("file", "header", "complaint"),
    [
        ("common/rpc/a.cc", "common/base/b.h", None),
        ("common/base/a.cc", "common/rpc/b.h", "common/rpc is above common/base"),
        ("common/new/a.cc", "common/base/b.h", "has no layer"),
        ("common/base/a.cc", "gateway/b.h", "may not include"),
        ("services/experiment/store/sql/a.cc", "services/experiment/scheduler/policy/b.h", None),
        ("services/experiment/store/sql/a.cc", "services/experiment/scheduler/b.h", "is above"),
        ("services/submitter/core/a.cc", "services/submitter/backends/local/b.h", "may not know"),
        ("services/watcher/a.cc", "services/validator/public/b.h", "may not include"),
        ("tools/cli/a.cc", "services/validator/public/b.h", None),
        ("tools/cli/a.cc", "services/validator/rules/b.h", "may not include"),
        ("services/slipwayd/main.cc", "services/watcher/component.h", None),
        ("services/slipwayd/main.cc", "services/watcher/hub.h", "may not include"),
    ],
)
def test_an_include_is_judged_by_its_two_folders(tmp_path, file, header, complaint):
    said = check(tmp_path, {file: header})

    assert complaint in said if complaint else not said


def test_folders_of_one_layer_may_not_include_each_other(tmp_path):
    one_way = {"common/auth/a.cc": "common/http/b.h"}

    assert not check(tmp_path, one_way)
    assert "each other" in check(tmp_path, one_way | {"common/http/b.cc": "common/auth/a.h"})
