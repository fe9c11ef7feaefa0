"""Submitting and following jobs with the Python package."""

import os
import subprocess

import pytest

from support.api import pb
from support.cli import until_file
from support.specs import FOREVER, job

pytestmark = pytest.mark.xdist_group("python")


@pytest.fixture
def server(deploy, cli, tmp_path):
    deployment = deploy("--storage-root", tmp_path / "storage")
    cli.use(deployment)
    return deployment


def test_arguments_reach_the_spec_as_they_are(python, server):
    def program(spec, text):
        import pathlib

        import slipway

        client = slipway.Client()
        spec["meta"]["envVars"] = {"A": text, "PATH_LIKE": pathlib.Path("/a")}
        overrides = {"spec.Worker.replicas": 2, "meta.envVars.B": text, "meta.tags": ["t"]}
        options = {"overrides": overrides, "namespace": "lab", "priority": 0, "request_id": "once"}
        return [client.submit(spec, labels={"a.b": "010"}, **options).id for _ in range(2)]

    text = 'null: "#" \\ \n\t\x7f\x85\u2028 é 🚀'

    first, second = python(program, job(), text)

    assert first == second
    spec = server.client.get(first).spec
    assert dict(spec.meta.env_vars) == {"A": text, "B": text, "PATH_LIKE": "/a"}
    assert (spec.meta.namespace, spec.spec["Worker"].replicas) == ("lab", 2)
    assert (dict(spec.meta.labels), list(spec.meta.tags)) == ({"a.b": "010"}, ["t"])


def test_bad_input_is_refused_by_field(python, server):
    def program(spec):
        import slipway

        client = slipway.Client()
        said = []
        for call in (
            lambda: client.submit(spec, overrides={"spec.Worker.resources": "memory=2GB"}),
            lambda: client.submit("missing.yaml"),
            lambda: client.submit("meta:\n  name: a"),
            lambda: client.submit([spec]),
            lambda: client.submit(spec, overrides={"meta.tags": {"a"}}),
            lambda: client.submit(spec, overrides=["meta.name=a"]),
            lambda: client.submit(spec, code=".", directory="."),
            lambda: client.submit(spec, code="missing"),
            lambda: client.list(phase="done"),
            lambda: client.get("nobody"),
        ):
            try:
                call()
            except slipway.Error as error:
                fields = [each.field for each in getattr(error, "violations", [])]
                said.append(f"{error.code.name} {fields} {error}")
        return said

    starts = [
        "INVALID_ARGUMENT ['spec.Worker.resources'] spec.Worker.resources:",
        "INVALID_ARGUMENT [] spec: cannot read missing.yaml: No such file",
        "INVALID_ARGUMENT [] spec: a string is the path of a file",
        "INVALID_ARGUMENT [] spec: give a path, a dict or a v1.ExperimentSpec, not a list",
        "INVALID_ARGUMENT [] meta.tags: a set has no form in JSON",
        "INVALID_ARGUMENT [] overrides: give a dict",
        "INVALID_ARGUMENT [] code and directory both say",
        "INVALID_ARGUMENT [] code: missing is not a directory",
        'INVALID_ARGUMENT [] phase: "done" is no phase',
        'NOT_FOUND [] no experiment has the id or name "nobody"',
    ]

    said = python(program, job())

    assert [text[: len(start)] for text, start in zip(said, starts, strict=True)] == starts
    assert server.client.list() == []


def test_a_specs_warning_points_at_the_callers_line(python, server):
    def program(spec):
        import warnings

        import slipway

        with warnings.catch_warnings(record=True) as caught:
            slipway.Client().submit(spec, dry_run=True)
        return [[str(each.message), each.filename == __file__] for each in caught]

    [(message, in_caller)] = python(program, job() | {"environment": {"image": "unused"}})

    assert message.startswith("environment.image: ")
    assert in_caller
    assert server.client.list() == []


def test_a_clone_and_a_resume_show_the_servers_warnings(python):
    def program(spec):
        import warnings

        import slipway

        ended = slipway.Client().submit(spec).wait()
        shown = []
        for make in (ended.clone, ended.resume):
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                make({"environment.image": "unused"})
            shown.append([str(each.message).split(":")[0] for each in caught])
        return shown

    assert python(program, job()) == [["environment.image"]] * 2


def test_a_followed_log_goes_through_retries_and_has_whole_lines(python, server):
    def program(spec):
        import slipway

        experiment = slipway.Client().submit(spec)
        followed = [[x.attempt, x.replica, x.text] for x in experiment.logs(follow=True)]
        return {
            "followed": followed,
            "tail": [x.text for x in experiment.logs(tail=1)],
            "first": [list(x.raw) for x in experiment.logs(attempt=1, role="worker", index=0)][-1],
            "phase": experiment.wait().phase,
        }

    cmd = r"printf '%0200000d\n' 0; printf 'end\377'; [ $SLIPWAY_ATTEMPT = 3 ]"

    result = python(program, job(cmd))

    assert result["followed"] == [
        [attempt, "worker-0", text] for attempt in (1, 2, 3) for text in ("0" * 200000, "end\ufffd")
    ]
    assert (result["tail"], bytes(result["first"])) == (["end\ufffd"], b"end\xff")
    assert result["phase"] == pb.PHASE_SUCCEEDED


@pytest.mark.parametrize("separate", [False, True])
def test_wait_watch_and_logs_resume_after_a_crash_with_no_gap_or_repeat(
    python, cli, deploy, separate
):
    def program(spec):
        import concurrent.futures

        import slipway

        client = slipway.Client()
        watch = client.watch()
        experiment = client.submit(spec)

        def sequences():
            seen = []
            for event in watch:
                seen.append(event.sequence)
                if event.phase == slipway.Phase.SUCCEEDED:
                    return seen

        with concurrent.futures.ThreadPoolExecutor() as pool:
            watched, waited = pool.submit(sequences), pool.submit(client.get(experiment.id).wait)
            lines = {0: [], 1: []}
            for line in experiment.logs(follow=True):
                lines[line.index].append(int(line.text))
                if len(lines[0]) == len(lines[1]) == 500:
                    print("halfway")
            return [lines[0], lines[1], watched.result(), str(waited.result().phase)]

    deployment = deploy(separate=separate)
    cli.use(deployment)
    spec = job(f"seq 500; {until_file('go')}; seq 501 1000", roles={"Worker": 2})
    running = python.start(program, spec)
    running.wait_for("halfway")

    killed = dict.fromkeys([deployment.server("experiment"), deployment.server("watcher")])
    for server in killed:
        server.kill()
    running.wait_for("waiting for")
    (cli.directory / "go").touch()
    for server in killed:
        server.start()

    first, second, sequences, phase = running.result()
    assert first == second == list(range(1, 1001))
    [experiment] = deployment.client.list()
    assert sequences == [event.sequence for event in deployment.client.events(experiment.id)]
    assert phase == "Succeeded"


def test_a_timeout_leaves_the_job_and_a_delete_or_close_ends_those_who_wait(python, server):
    def program(spec):
        import concurrent.futures

        import slipway

        def outcome(call):
            try:
                return call()
            except slipway.Error as error:
                return f"{type(error).__name__}: {error}"

        client = slipway.Client()
        experiment = client.submit(spec)
        lines = experiment.logs(follow=True)
        next(lines)
        said = [outcome(lambda: experiment.wait(timeout=0.1))]
        with concurrent.futures.ThreadPoolExecutor() as pool:
            waiter = pool.submit(outcome, client.get("test").wait)
            experiment.delete()
            said += [waiter.result(), [line.text for line in lines]]
            watch = client.watch(tag="none")
            watcher = pool.submit(outcome, lambda: next(watch))
            client.close()
            return [*said, watcher.result()]

    timed_out, deleted, rest, closed = python(program, job(FOREVER))

    assert timed_out.startswith("DeadlineExceededError: timed out after 0.1 s; x-")
    assert timed_out.endswith("is Running")
    assert deleted.startswith("NotFoundError")
    assert rest == []
    assert closed == "FailedPreconditionError: the client is closed"


def test_the_log_of_a_job_cancelled_in_its_queue_ends(python, server):
    def program(spec):
        import threading

        import slipway

        client = slipway.Client()
        client.stubs.targets.PauseTarget(slipway.v1.PauseTargetRequest(name="default"))
        experiment = client.submit(spec)
        threading.Timer(0.1, client.get(experiment.id).cancel).start()
        return [list(experiment.logs(follow=True)), str(experiment.wait().phase)]

    assert python(program, job("echo never")) == [[], "Cancelled"]


def test_a_watch_from_a_listing_misses_nothing(python, server):
    def program(spec):
        import slipway

        client = slipway.Client()
        ids = [client.submit(spec).wait().id for _ in range(3)]
        listing = client.list(phase="succeeded", limit=2)
        later = listing[0].clone({"meta.tags": ["copy"]}, name="later").wait()
        with client.watch(after=listing.sequence) as watch:
            first = next(watch)
            resumed = next(client.watch(after=watch.sequence))
        assert [each.id for each in listing] == [ids[2], ids[1]]
        assert [each.id for each in client.list(tag="copy")] == [later.id]
        return [first.name, resumed.sequence - first.sequence, [e.phase for e in later.watch()]]

    name, step, phases = python(program, job())

    assert (name, step) == ("later", 1)
    assert (phases[0], phases[-1]) == (pb.PHASE_PENDING, pb.PHASE_SUCCEEDED)


def test_metrics_and_outputs_come_back(python, cli, server):
    def program(spec):
        import slipway

        experiment = slipway.Client().submit(spec).wait()
        try:
            experiment.download("none", "model/wei")
        except slipway.NotFoundError as error:
            refusal = str(error)
        return {
            "metrics": experiment.metrics(),
            "latest": experiment.metrics(latest_only=True),
            "sizes": {each.path: each.size for each in experiment.outputs()},
            "note": experiment.read_output("note").decode(),
            "saved": [str(path) for path in experiment.download("saved", "model")],
            "refusal": refusal,
        }

    cmd = """
        echo 'slipway-metrics {"step": 1, "loss": 0.5}'
        echo 'slipway-metrics {"step": 2, "loss": 0.25}'
        cd $SLIPWAY_JOB_DIR; mkdir model many; echo hi > note; seq 900000 > model/weights
        cd many; touch $(seq 1100)
    """

    result = python(program, job(cmd) | {"storage": {}})

    weights = "".join(f"{number}\n" for number in range(1, 900001))
    assert result["metrics"] == {"loss": [[1, 0.5], [2, 0.25]]}
    assert result["latest"] == {"loss": [[2, 0.25]]}
    assert (len(result["sizes"]), result["sizes"]["model/weights"]) == (1102, len(weights))
    assert (result["note"], result["saved"]) == ("hi\n", ["saved/model/weights"])
    assert os.listdir(cli.directory / "saved/model") == ["weights"]
    assert (cli.directory / "saved/model/weights").read_text() == weights
    assert 'no file or folder "model/wei"' in result["refusal"]


@pytest.mark.parametrize("in_repository", [False, True])
def test_uploaded_code_is_what_the_cli_would_send(python, cli, server, in_repository):
    def program(spec):
        import os

        import slipway

        client = slipway.Client()
        experiment = client.submit(spec, code="code")
        os.utime("code/run.sh", (1, 1))
        assert client.upload_code("code").id == experiment.proto.spec.code.snapshot
        return [line.text for line in experiment.logs(follow=True)]

    code = cli.directory / "code"
    (code / "inner").mkdir(parents=True)
    files = {".gitignore": "*.bin", "data.bin": "", "inner/é.py": "", "run.sh": "echo ran"}
    for name, text in files.items():
        (code / name).write_text(text)
    (code / "run.sh").chmod(0o700)
    (code / "outside").symlink_to("../elsewhere")
    for repository in [code, code / "inner"] if in_repository else []:
        subprocess.run(["git", "init", "--quiet", repository], check=True)
    spec = job("./run.sh; find . -name .slipway -prune -o ! -type d -printf '%p %y %m\\n' | sort")

    running = python.start(program, spec)

    by_cli = server.client.wait(cli.submit(spec, "--code", "code"))
    assert running.result() == server.client.logs(by_cli.id)
    names = {line.split()[0] for line in running.result()}
    assert names == {"ran", "./.gitignore", "./inner/é.py", "./outside", "./run.sh"}
    assert "outside is sent as a link, without ../elsewhere" in running.output


def test_code_that_is_too_large_names_its_largest_file(python, cli):
    def program():
        import slipway

        try:
            slipway.Client().upload_code("code")
        except slipway.InvalidArgumentError as error:
            return str(error)

    (cli.directory / "code").mkdir()
    with open(cli.directory / "code/model.pt", "wb") as sparse:
        sparse.truncate(257 << 20)

    assert "more than 256 MiB; the largest file is model.pt" in python(program)
