"""Dependencies and resumes."""

import pytest

from support.api import pb
from support.cli import until_file
from support.client import refused
from support.rest import Rest
from support.specs import FOREVER, job, named


def test_a_waiting_job_holds_nothing_and_its_pending_timeout_has_not_begun(deploy, tmp_path):
    client = deploy("--local-gpus", "1").client
    gpu = {"Worker": {"resources": "nvidia.com/gpu=1"}}
    first = client.create(named("first", f"sleep 1.5; {until_file(tmp_path / 'go')}"))
    second = client.create(job(roles=gpu, meta={"after": [first.id]}, pendingTimeoutSeconds=1))

    client.run(job(roles=gpu))

    assert f"first ({first.id})" in client.get(second.id).status.message
    (tmp_path / "go").touch()
    assert client.wait(second.id, pb.PHASE_SUCCEEDED).status.dependencies[0].succeeded


@pytest.mark.parametrize(
    ("ending", "words"),
    [("fail", "has failed"), ("cancel", "was cancelled"), ("delete", "was deleted")],
)
def test_a_dependency_that_does_not_succeed_fails_the_chain_by_name(
    client, tmp_path, ending, words
):
    first, second, third = client.create_all(
        named("first", f"{until_file(tmp_path / 'go')}; exit 1"),
        named("second", after=["first"]),
        named("third", after=["second"]),
    )

    (tmp_path / "go").touch() if ending == "fail" else getattr(client, ending)(first.id)

    statuses = [client.wait(each.id, pb.PHASE_FAILED).status for each in (second, third)]
    assert [status.reason for status in statuses] == [pb.REASON_DEPENDENCY_FAILED] * 2
    assert f"first ({first.id}) {words}" in statuses[0].message
    assert f"second ({second.id}) has failed" in statuses[1].message
    assert not statuses[0].HasField("start_time")


@pytest.mark.parametrize(
    ("specs", "words"),
    [
        ([named("a", after=["b"]), named("b", after=["a"]), named("c")], "has a cycle"),
        ([named("a", after=["a"]), named("c")], "a waits for a"),
        ([named("a", after=["a"])], "meta.after"),
        ([named("a"), named("b", after=["aa"])], 'job.yaml: error: meta.after[0]: "aa" is neither'),
        ([named("a"), named("a"), named("b", after=["a"])], "several of these jobs"),
        ([named("a", namespace="x"), named("b", after=["a"])], "another namespace"),
    ],
)
def test_a_bad_pipeline_is_refused_and_none_of_it_is_stored(cli, specs, words):
    for flags in ([], ["--dry-run"]):
        assert words in cli("submit", cli.write(*specs), *flags, code=2).stderr

    assert cli.json("list")["experiments"] == []


def test_after_takes_a_name_and_a_failed_pipeline_is_resumed_step_by_step(cli):
    prepare = 'cd "$SLIPWAY_JOB_DIR"; echo $TRY >> tries; [ $TRY = 2 ]'
    cli.submit(named("prep", prepare, envVars={"TRY": "1"}))
    cli.submit(named("train", 'cat "$SLIPWAY_AFTER_PREP_DIR/tries"'), "--after", "prep")
    assert "prep (" in cli("wait", "train", code=1).stdout

    again = cli("resume", "prep", "--set", "meta.envVars.TRY=2").stdout.strip()
    followed = cli("resume", "train", "--follow").stdout

    assert [line.split()[-1] for line in followed.splitlines() if "worker-0" in line] == ["1", "2"]
    assert f"After      prep ({again}), which has succeeded" in cli("get", "train").stdout
    assert "Continues  x-" in cli("get", again).stdout
    assert (
        "no experiment has the id or name"
        in cli("submit", "job.yaml", "--after", "x", code=3).stderr
    )


def test_no_job_reads_the_directory_of_a_dependency_while_that_is_being_resumed(client, tmp_path):
    write = 'echo {} > "$SLIPWAY_JOB_DIR/model"'.format
    read = 'cat "$SLIPWAY_AFTER_TRAIN_DIR/model"'
    train, evaluate = client.create_all(
        named("train", write("first")), named("evaluate", read, after=["train"])
    )
    client.wait(evaluate.id, pb.PHASE_SUCCEEDED)
    longer = f"meta.cmd={write('half')}; {until_file(tmp_path / 'go')}; {write('second')}"
    resumed = client.resume(train.id, overrides=[longer])

    readers = [
        client.clone(evaluate.id),
        client.resume(evaluate.id, overrides=[f"meta.after=[train, {resumed.id}]"]),
        client.create(named("new", read, after=[train.id])),
    ]

    assert [[each.id for each in x.status.dependencies] for x in readers] == [[resumed.id]] * 3
    (tmp_path / "go").touch()
    assert [client.logs(client.wait(each.id).id) for each in readers] == [["second"]] * 3


def test_a_step_whose_failed_dependency_is_deleted_says_how_to_go_on(client):
    first, second = client.create_all(named("first", "false"), named("second", after=["first"]))
    client.wait(second.id, pb.PHASE_FAILED)
    client.delete(first.id)

    with refused("INVALID_ARGUMENT") as error:
        client.resume(second.id)

    assert f'"first" ({first.id}) has been deleted' in error.value.details()
    client.wait(client.resume(second.id, overrides=["meta.after=[]"]).id, pb.PHASE_SUCCEEDED)


def test_only_one_experiment_at_a_time_has_a_job_directory(slipwayd, client):
    first = client.create(job(FOREVER))
    with refused("FAILED_PRECONDITION"):
        client.resume(first.id)
    client.cancel(first.id)
    client.wait(first.id)
    with refused("INVALID_ARGUMENT"):
        client.resume(first.id, overrides=["meta.namespace=other"])

    path = f"/v1/experiments/{first.id}:resume"
    second, repeat = (Rest.of(slipwayd).call("POST", path, {"requestId": "a"}) for _ in range(2))

    assert second["id"] == repeat["id"] == client.get(first.id).status.resumed_as
    with refused("FAILED_PRECONDITION") as error:
        client.resume(first.id)
    assert second["id"] in error.value.details()


def test_a_resume_runs_the_code_that_was_uploaded_and_keeps_the_files_of_a_deleted_run(cli):
    (cli.directory / "code").mkdir()
    script = cli.directory / "code/run.sh"
    script.write_text('echo old >> "$SLIPWAY_JOB_DIR/runs"; cat "$SLIPWAY_JOB_DIR/runs"')
    first = cli.submit(job("sh run.sh"), "--code", "code")
    cli("wait", first)
    script.write_text("echo new")

    second = cli("resume", first).stdout.strip()
    cli("wait", second)
    cli("delete", first)
    third = cli("resume", second).stdout.strip()

    cli("wait", third)
    assert cli("logs", third, "worker-0").stdout == "old\n" * 3
