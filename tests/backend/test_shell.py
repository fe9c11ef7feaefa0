"""How a `cmd` runs: under bash where there is one, and else under the image's own shell."""

import pytest

from support.api import pb
from support.specs import job

CRASH = "sh -c 'exit 3'"

# A script, its output, and its exit code.
PIPELINES = [
    (f"{CRASH} | tee /dev/null", [], 3),
    (f"echo a | {CRASH} | cat", [], 3),
    (f"{CRASH} | cat && echo next", [], 3),
    (f"{CRASH} | cat || echo handled", ["handled"], 0),
    (f"set -e; {CRASH} | cat; echo next", [], 3),
    ("set -e; { false; echo next; } | cat", [], 1),
    (f"set +o pipefail; {CRASH} | cat", [], 0),
    ("yes | head -n 1", ["y"], 0),
    ("set -e; yes | cat | head -n 1; echo next", ["y", "next"], 0),
    ("if yes | grep -q y; then echo found; fi", ["found"], 0),
    ('set -eu; a=$(yes | head -n 1) && b=`yes | head -n 1`; echo "$a$b"', ["yy"], 0),
    ("f() { while :; do echo y; done; }; f 2>/dev/null | head -n 1 && echo next", ["y", "next"], 0),
    ("cat <<END | tr a b\na | a\nEND\nfalse; echo $? $# | cat", ["b | b", "1 0"], 0),
]

# A script that exits 0, and the exit code that it went on after.
FLOWS = [
    (f"{CRASH}\necho next", 3),
    (f"{CRASH} | cat; echo next", 3),
    (f"{CRASH} && echo trained; echo next", 3),
    (f"f() {{ {CRASH}; echo next; }}; f", 3),
    (f"{CRASH} & sleep 0.2; wait", 3),
    (f"f() {{ [ -d / ] && {CRASH} && echo trained; echo next; }}; f", 3),
    ("sh -c 'kill $$'; echo next", 143),
    (f"{CRASH} || true; if {CRASH}; then :; fi; [ -f none ] && echo found; yes | head -n 1", None),
    ("sleep 100 & kill $!; wait", None),
]


@pytest.fixture(params=["client", "host_client"], ids=["plain", "bash"])
def any_client(request, backend):
    return request.getfixturevalue(request.param)


def run_all(client, scripts):
    created = [client.create(job(script, backoffLimit=0)) for script in scripts]
    return [client.wait(each.id, timeout=300) for each in created]


def test_a_failed_stage_fails_its_pipeline_and_sigpipe_does_not(any_client):
    ended = run_all(any_client, [script for script, _, _ in PIPELINES])

    found = [
        (
            each.spec.meta.cmd,
            any_client.logs(each.id),
            each.status.attempts[0].replicas[0].exit_code,
        )
        for each in ended
    ]
    assert found == PIPELINES


def test_the_status_tells_of_a_failed_command_that_a_script_went_past(any_client):
    ended = run_all(any_client, [script for script, _ in FLOWS])

    for each, (script, code) in zip(ended, FLOWS, strict=True):
        assert each.status.phase == pb.PHASE_SUCCEEDED, script
        message = each.status.message
        if code:
            assert message.startswith("worker-0 went on after "), script
            assert message.endswith(f" failed with exit code {code}"), script
        else:
            assert message == "", script


def test_bash_activates_an_environment_and_names_what_failed(host_client):
    cmd = """
        cd "$SLIPWAY_JOB_DIR"
        python3 -m venv --without-pip venv
        source venv/bin/activate
        python -c 'import sys; print(sys.prefix != sys.base_prefix)' | cat
        echo "${PIPESTATUS[@]} on line $LINENO"
        ls /none 2>/dev/null
        true
    """

    done = host_client.run(job(cmd) | {"storage": {}})

    assert host_client.logs(done.id) == ["True", "0 0 on line 6"]
    assert done.status.message == (
        'worker-0 went on after "ls /none 2> /dev/null" failed with exit code 2'
    )


@pytest.mark.parametrize(
    ("script", "output"),
    [
        (
            "f() { { sleep 1; echo saved; } & wait; yes | head -n 1 && echo done; :; }\n"
            "export -f f; bash -euc f",
            ["saved", "y", "done"],
        ),
        ("sleep 3600 | cat & sleep 0.2; kill $(jobs -p); wait $! || echo ended", ["ended"]),
        (f"set -E; trap 'echo failed' ERR; yes | head -n 1; {CRASH} | cat; :", ["y", "failed"]),
        (f'{CRASH} | cat && echo next; echo "${{PIPESTATUS[@]}}"', ["3 0"]),
        ("trap : USR1; sleep 2 & (sleep 0.5; kill -USR1 $$) & wait; echo $?; wait", ["138"]),
    ],
    ids=["exported function", "jobs", "ERR trap", "PIPESTATUS", "interrupted wait"],
)
def test_what_slipway_adds_to_a_script_does_not_show(host_client, script, output):
    done = host_client.run(job(script))

    lines = [line for line in host_client.logs(done.id) if "Terminated" not in line]
    assert (lines, done.status.message) == (output, "")


def test_the_longest_cmd_has_room_for_its_pipelines(client):
    start, end = "yes | head -n 1 # ", "\nyes n | head -n 1"

    done = client.run(job(start + "x" * (131_071 - len(start + end)) + end))

    assert client.logs(done.id) == ["y", "n"]
