"""Batches, filters, labels and the raw stubs, with the Python package."""

import pytest

from support.specs import FOREVER, job, named

pytestmark = pytest.mark.xdist_group("python")


def test_a_batch_is_submitted_once_and_each_job_runs_beside_its_file(python, cli):
    def program(several, single, spec):
        import slipway

        client = slipway.Client()
        batches = []
        for specs, request_id in ((several, "file"), ([single, spec], "list")):
            first, again = (
                client.submit_all(specs, request_id=request_id, labels={"from": request_id})
                for _ in range(2)
            )
            assert [each.id for each in first] == [each.id for each in again]
            batches += first
        assert len(client.list()) == len(batches)
        return [[x.name, x.labels["from"], *map(str, x.logs(follow=True))] for x in batches]

    cli.env["MINE"] = "mine"
    cmd = 'basename "$(pwd -P)"; echo $MINE'
    several = cli.write(named("a", cmd), named("b", cmd), name="several/jobs.yaml")
    single = cli.write(named("c", cmd), name="single/job.yaml")

    assert python(program, several, single, named("d", cmd)) == [
        ["a", "file", "several", "mine"],
        ["b", "file", "several", "mine"],
        ["c", "list", "single", "mine"],
        ["d", "list", cli.directory.name, "mine"],
    ]


def test_one_bad_spec_refuses_its_whole_batch(python, cli):
    def program(specs):
        import slipway

        try:
            slipway.Client().submit_all(specs)
        except slipway.InvalidArgumentError as error:
            return [each.field for each in error.violations]

    [field] = python(program, [job(), job(framework="Abacus")])

    assert "[1]" in field
    assert field.endswith("meta.framework")
    assert cli.json("list")["experiments"] == []


def test_a_batch_too_large_to_answer_in_full_still_gives_whole_experiments(python, cli):
    def program(spec):
        import slipway

        client = slipway.Client()
        client.stubs.targets.PauseTarget(slipway.v1.PauseTargetRequest(name="default"))
        spec["meta"]["envVars"] = {"LARGE": "x" * 60_000}
        last = client.submit_all([spec] * 60)[-1]
        return [last.name, len(last.proto.spec.meta.env_vars["LARGE"])]

    assert python(program, job()) == ["test", 60_000]


def test_a_filter_follows_labels_as_they_change(python):
    def program(specs):
        import slipway

        client = slipway.Client()
        ours = 'labels.project = "llm"'
        first, second, _ = (each.wait() for each in client.submit_all(specs))
        listing = client.list(ours, order_by="createTime")
        with client.watch(ours, after=listing.sequence) as watch:
            first.update(labels={"project": None}, annotations={"note": "a: b"})
            second.update(labels={"best": "yes"})
            events = [next(watch), next(watch)]
        return {
            "listed": [each.name for each in listing],
            "events": [[event.name, event.left_filter] for event in events],
            "first": [first.labels, client.get("a").annotations],
            "second": second.labels,
        }

    specs = [named(name, labels={"project": "llm"}) for name in "ab"] + [named("c")]

    assert python(program, specs) == {
        "listed": ["a", "b"],
        "events": [["a", True], ["b", False]],
        "first": [{}, {"note": "a: b"}],
        "second": {"project": "llm", "best": "yes"},
    }


def test_a_cancel_keeps_its_reason(python):
    def program(spec):
        import slipway

        client = slipway.Client()
        first, second, third = client.submit_all([spec] * 3)
        first.cancel("diverged")
        client.cancel_all([first, second, third.id], reason="study over")
        ended = [each.wait() for each in (first, second, third)]
        return [f"{each.phase} {each.proto.status.cancel_reason}" for each in ended]

    assert python(program, job(FOREVER)) == [
        "Cancelled diverged",
        "Cancelled study over",
        "Cancelled study over",
    ]


def test_the_raw_stubs_find_the_server_and_carry_the_token(python):
    def program(spec):
        import subprocess

        import grpc
        import slipway
        from slipway import v1

        client = slipway.Client()
        stubs = client.stubs
        create_secret = stubs.secrets.CreateSecret
        owner = stubs.identity.GetMe.future(v1.GetMeRequest()).result().user
        subprocess.run(["slipway", "server", "stop"], check=True)
        create_secret(v1.CreateSecretRequest(name="hub", value="12345"), timeout=60)
        experiment = client.submit(spec).wait()
        assert experiment.proto.owner == owner
        try:
            stubs.webhooks.GetWebhook(v1.GetWebhookRequest(name="none"))
        except grpc.RpcError as error:
            code = error.code().name
        rows = stubs.usage.GetUsage(v1.GetUsageRequest(group_by=["owner"])).rows
        queue = stubs.queues.GetQueue(v1.GetQueueRequest(namespace="default"))
        return [*map(str, experiment.logs()), code, len(rows), queue.namespace]

    spec = named("a", "echo ${#TOKEN}", secrets={"TOKEN": "hub"})

    assert python(program, spec) == ["5", "NOT_FOUND", 1, "default"]
