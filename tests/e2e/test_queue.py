"""Queues, shares, preemption and targets, on a machine with 8 pretended GPUs."""

import contextlib

import pytest

from support.api import pb
from support.cli import until_file
from support.client import refused
from support.history import reasons
from support.identity import token_of, tokens_file
from support.postgres import Postgres
from support.replicated import Replicated
from support.rest import Rest
from support.specs import FOREVER, job
from support.waiting import wait_until

EIGHT = ("--local-gpus", "8")


def gpus(count, cmd=FOREVER, *, run_policy=None, **meta):
    roles = {"Worker": {"resources": f"gpu={count}"}}
    return job(cmd, roles=roles, meta=meta, **(run_policy or {}))


def running(client, spec):
    return client.wait(client.create(spec).id, pb.PHASE_RUNNING).id


def start_second_target(deployment):
    token = ["--token-file", deployment.data_dir / "token", *EIGHT]
    spare = deployment.start_server(
        "spare", token, data_dir=deployment.directory / "spare", program="slipway-submitter"
    )
    server = deployment.server("slipwayd")
    server.flags = [*server.flags, "--target", f"spare={spare.addresses['grpc']}"]
    server.restart()


def test_priority_and_spec_can_change_while_a_job_waits_and_it_keeps_attempt_one(
    deploy, cli, tmp_path
):
    slipwayd = deploy(*EIGHT)
    client, order = slipwayd.client, tmp_path / "order"
    cli.use(slipwayd)
    holder = running(client, gpus(8))
    ids = {name: cli.submit(gpus(8, f"echo {name} >> {order}")) for name in ("a", "b", "c")}
    ids["low"] = cli.submit(gpus(8, f"echo low >> {order}"), "--priority", "-1")

    cli("update", ids["c"], "--priority", "5")
    cli("update", ids["a"], "--set", f"meta.cmd=echo changed >> {order}")

    assert [client.waits(ids[name], "RESOURCES").position for name in ids] == [2, 3, 1, 4]
    client.cancel(holder)
    client.wait(ids["low"], pb.PHASE_SUCCEEDED)
    assert order.read_text().split() == ["c", "changed", "b", "low"]
    assert [len(client.get(each).status.attempts) for each in ids.values()] == [1] * 4


def test_a_retry_and_an_update_keep_their_place(deploy, tmp_path):
    client, order = deploy(*EIGHT).client, tmp_path / "order"
    note = f"echo first-$SLIPWAY_ATTEMPT >> {order}; "
    cmd = f'{note} {until_file(tmp_path / "go")}; [ "$SLIPWAY_ATTEMPT" = 1 ] && exit 1; {FOREVER}'
    first = running(client, gpus(8, cmd, run_policy={"retryDelay": "0.5s"}))
    second = client.create(gpus(8, f"echo second >> {order}")).id

    (tmp_path / "go").touch()
    client.wait_for_log(first, "started", attempt=2)
    client.update(first, overrides=[f"meta.cmd={note}"])

    client.wait(second, pb.PHASE_SUCCEEDED)
    assert order.read_text().split() == ["first-1", "first-2", "first-3", "second"]


def test_a_wait_is_told_once_and_its_position_then_moves_with_no_event(deploy):
    client = deploy(*EIGHT).client
    ids = [running(client, gpus(8)), *(client.create(gpus(8)).id for _ in range(3))]
    [*_, told] = client.watch(experiment_id=ids[3]).until(lambda event: "GPUs" in event.message)

    for ahead in (0, 1):
        client.cancel(ids[ahead])
        client.wait(ids[ahead + 1], pb.PHASE_RUNNING)

    last = client.wait_for(ids[3], lambda status: status.wait.position == 1)
    assert told.message.endswith("position 3 in the queue")
    assert last.status.message.endswith('held by "default" (8 GPUs); position 1 in the queue')
    assert last.status.sequence == told.sequence
    assert client.list()[0].status.wait == last.status.wait


def test_a_victim_gets_its_grace_and_is_told_for_whom_and_pays_no_retry(deploy):
    client = deploy(*EIGHT, "--max-preemptions", "0").client
    saving = f"trap 'sleep 0.3; echo saved; exit 0' TERM; {FOREVER} & wait"
    victim = client.create(gpus(6, saving, preemptible=True, run_policy={"backoffLimit": 0})).id
    bystander = running(client, gpus(2))

    for attempt in (1, 2):
        client.wait_for_log(victim, "started", attempt=attempt)
        urgent = running(client, gpus(4, priority=1))
        client.waits(victim, "RESOURCES")
        status = client.get(victim).status
        assert status.phase == pb.PHASE_RESTARTING
        assert status.message.startswith(f'preempted for {urgent} of namespace "default", which')
        assert status.attempts[attempt - 1].preempted_for == urgent
        assert client.logs(victim, attempt=attempt) == ["started", "saved"]
        client.cancel(urgent)

    assert reasons(client.wait(victim, pb.PHASE_RUNNING)) == ["PREEMPTED"] * 2 + ["UNSPECIFIED"]
    assert reasons(client.get(bystander)) == ["UNSPECIFIED"]


def test_an_idle_share_is_lent_and_taken_back_and_the_cli_shows_it(deploy, cli):
    slipwayd = deploy(*EIGHT)
    client = slipwayd.client
    cli.use(slipwayd)
    for team in ("vision", "speech"):
        assert "gpu=4" in cli("queue", "set", team, "--guaranteed", "gpu=4").stdout
    own, borrowing = (running(client, gpus(4, namespace="vision")) for _ in range(2))
    firm = client.create(gpus(1, namespace="vision", preemptible=False, name="firm")).id
    client.waits(firm, "RESOURCES")
    client.cancel(firm)
    assert not client.get(own).status.borrowed
    assert "on a borrowed share" in client.get(borrowing).status.message

    running(client, gpus(3, namespace="speech", name="asr"))

    assert "needs its guaranteed share back" in client.get(borrowing).status.attempts[0].message
    client.waits(borrowing, "RESOURCES")
    rows = [line.split() for line in cli("queue").stdout.splitlines()]
    assert ["speech", "gpu=4", "1", "gpu=3", "0", "-"] in rows
    assert ["vision", "gpu=4", "1", "gpu=4", "1", "gpu=4"] in rows
    assert rows[-1][:3] == ["waits", "#1", borrowing]
    server = slipwayd.server("slipwayd")
    expected = {"held": 4, "waiting": 4, "guaranteed": 4}
    labels = '{queue="vision",resource="nvidia.com/gpu",target="default"}'
    wait_until(
        lambda: all(
            server.metrics().get(f"slipway_queue_{name}{labels}") == value
            for name, value in expected.items()
        ),
        "the gauges",
    )
    assert server.metrics()['slipway_queue_preemptions_total{queue="vision",target="default"}'] == 1


def test_a_limit_and_a_pause_hold_at_once_and_across_a_restart(deploy):
    slipwayd = deploy(*EIGHT)
    client, rest = slipwayd.client, Rest.of(slipwayd)
    rest.call("PATCH", "/v1/queues/default", {"limit": "gpu=2", "weight": 2})
    rest.call("PATCH", "/v1/queues/default", {"paused": True})
    created = client.create(gpus(4, "true"))
    assert "which an admin has paused" in created.status.message

    slipwayd.server("slipwayd").restart()
    client.waits(created.id, "QUEUE_PAUSED")
    client.set_queue("default", paused=False)
    assert client.waits(created.id, "LIMIT").total == "nvidia.com/gpu=2"
    queue = rest.call("GET", "/v1/queues/default")
    assert (queue["limit"], queue["weight"]) == ("nvidia.com/gpu=2", 2)
    assert [each["id"] for each in queue["waitingJobs"]] == [created.id]

    assert "weight" not in rest.call("PATCH", "/v1/queues/default", {"updateMask": "limit,weight"})
    client.wait(created.id, pb.PHASE_SUCCEEDED)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["a", "--guaranteed", "gpus=4"], 'guaranteed: "gpus=4" names no resource; did you mean'),
        (["a", "--guaranteed", "gpu=4", "--limit", "gpu=2"], "over the limit of 2 GPUs"),
        (["a", "--weight", "nan"], "weight: must be from"),
        (["a", "--max-priority", "-1"], "maxPriority: cannot be below 0"),
        (["a", "--pause", "--target", "moon"], 'there is no target "moon"'),
        (["Vision", "--pause"], "is no namespace"),
        (["a"], "nothing to change"),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_stored(slipwayd, cli, words, said):
    cli.use(slipwayd)

    assert said in cli("queue", "set", *words, code=2).stderr

    assert not slipwayd.client.queues().queues


def test_a_tenant_learns_nothing_of_others_and_has_a_highest_priority(deploy, tmp_path):
    (tmp_path / "tokens").write_text(tokens_file({"ana": {"lab": "admin"}}, {}))
    slipwayd = deploy(*EIGHT, "--tokens-file", tmp_path / "tokens")
    root, ana = slipwayd.client, slipwayd.connect(token_of("ana"))
    root.set_queue("lab", max_priority=5)
    running(root, gpus(8, namespace="secret-team"))
    waiting = ana.create(gpus(1, priority=5)).id

    with refused("INVALID_ARGUMENT") as error:
        ana.update(waiting, overrides=["meta.priority=6"])
    assert "allows at most 5 (maxPriority)" in error.value.details()
    with refused("INVALID_ARGUMENT"):
        ana.create(gpus(1, priority=6))
    root.update(waiting, overrides=["meta.priority=9"])
    ana.update(waiting, overrides=["meta.name=renamed"])

    assert [each.namespace for each in root.waits(waiting, "RESOURCES").holders] == ["secret-team"]
    assert "held by other namespaces (8 GPUs)" in ana.get(waiting).status.message
    events = ana.watch(experiment_id=waiting).until(lambda event: "held by" in event.message)
    seen = [ana.get(waiting), ana.list(), ana.queues(), ana.usage(), events]
    assert "secret-team" not in str(seen)


def test_a_target_is_paused_resumed_and_retired_and_a_waiting_job_moves(deploy, cli):
    slipwayd = deploy(*EIGHT)
    start_second_target(slipwayd)
    client = slipwayd.client
    cli.use(slipwayd)
    old = running(client, gpus(1))
    assert "paused" in cli("target", "pause", "default").stdout
    moved, stays = (client.create(job("echo ran")).id for _ in range(2))
    client.waits(moved, "TARGET_PAUSED")

    cli("update", moved, "--target", "spare")

    assert reasons(client.wait(moved, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    assert client.logs(moved) == ["ran"]
    assert "has left the queue" in cli("update", old, "--target", "spare", code=2).stderr
    assert client.get(stays).status.phase == pb.PHASE_PENDING
    cli("target", "resume", "default")
    client.wait(stays, pb.PHASE_SUCCEEDED)

    cli("target", "retire", "default")
    with refused("FAILED_PRECONDITION") as error:
        client.create(job(meta={"target": "default"}))
    assert 'retired "default"; use spare' in error.value.details()
    client.run(job())
    by_target = client.usage(group_by=["target"]).rows
    assert {row.group["target"]: row.attempts for row in by_target} == {"default": 2, "spare": 2}
    assert client.get(old).status.phase == pb.PHASE_RUNNING
    assert [each["retired"] for each in cli.json("target")["targets"]] == [True, False]


def test_namespaces_past_a_hundred_share_one_label(deploy):
    slipwayd = deploy("--max-running", "0")
    for number in range(120):
        slipwayd.client.create(job(meta={"namespace": f"team-{number}"}))

    def counts():
        samples = slipwayd.server("slipwayd").metrics().items()
        return [n for name, n in samples if name.startswith("slipway_queue_waiting_experiments")]

    wait_until(lambda: sum(counts()) == 120, "the gauges")
    assert sorted(counts()) == [1] * 100 + [20]


def test_a_change_of_leader_in_the_middle_of_a_preemption_loses_nothing(tmp_path, show_logs_of):
    with (
        contextlib.closing(Postgres()) as postgres,
        contextlib.closing(Replicated(tmp_path, postgres)) as site,
    ):
        show_logs_of(site)
        site.start(others=1, submitter_flags=[*EIGHT, "--stop-grace", "1h"])
        old = site.leader()
        (new,) = site.peers_of(old)
        client = site.client_of(new)
        slow = f'trap "echo stopping; {until_file(tmp_path / "go")}; exit 0" TERM; {FOREVER} & wait'
        victim = client.create(gpus(6, slow, preemptible=True)).id
        client.wait_for_log(victim, "started")
        client.set_queue("held", paused=True)
        held = client.create(job(meta={"namespace": "held"})).id
        urgent = client.create(gpus(8, priority=1)).id
        client.wait_for_log(victim, "stopping")
        later = client.create(gpus(2, "true", priority=2)).id
        # A replica that does not lead knows why a job waits too.
        assert client.waits(urgent, "PREEMPTING").position == 2

        old.kill()
        site.leader(among=[new])
        (tmp_path / "go").touch()

        client.wait(urgent, pb.PHASE_RUNNING)
        assert client.get(later).status.phase == pb.PHASE_PENDING
        client.cancel(urgent)
        assert reasons(client.wait(victim, pb.PHASE_RUNNING)) == ["PREEMPTED", "UNSPECIFIED"]
        client.wait(later, pb.PHASE_SUCCEEDED)
        client.waits(held, "QUEUE_PAUSED")
        assert client.usage().rows[0].attempts == 4
        old.start()
