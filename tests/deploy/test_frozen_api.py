"""`tools/api check`, which tools/lint runs, on changed copies of the API."""

import shutil
import subprocess

import pytest

from support.paths import ROOT, conda_program

FIELD = "  string experiment_id = 4;\n"


@pytest.mark.parametrize(
    ("replacement", "complaint"),
    [
        (FIELD + "  string added = 400;\n", None),
        ("", 'field "4" with name "experiment_id" on message "Event" was deleted'),
        ("  string id = 4;\n", 'changed name from "experiment_id" to "id"'),
        ("  int64 experiment_id = 4;\n", 'changed type from "string" to "int64"'),
    ],
)
def test_a_field_may_be_added_but_not_changed(tmp_path, replacement, complaint):
    conda_program("lint", "buf")
    copy = shutil.copytree(ROOT / "proto", tmp_path / "proto")
    event = copy / "slipway/v1/event.proto"
    assert FIELD in event.read_text()
    event.write_text(event.read_text().replace(FIELD, replacement))

    done = subprocess.run([ROOT / "tools/api", "check", copy], capture_output=True, text=True)

    assert (done.returncode == 0) == (complaint is None), done
    assert (complaint or "") in done.stdout
