"""A mount that hangs, a slow link, a frozen server and clients that do not read."""

import contextlib
import json
import os
import random

import psutil
import pytest

from support import disks
from support.api import pb
from support.archives import archive
from support.client import refused
from support.identity import log_lines
from support.proxy import Proxy
from support.replicated import paused
from support.rest import Rest
from support.specs import FOREVER, job
from support.waiting import wait_until


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to mount a file system")
def test_a_mount_that_hangs_takes_one_thread_and_stops_only_its_own_jobs(deploy, tmp_path):
    flags = []
    for name in ("dead", "alive"):
        (tmp_path / name).mkdir()
        flags += ["--storages", json.dumps({"name": name, "host": str(tmp_path / name)})]
    deployment = deploy(*flags)
    client = deployment.client
    server = psutil.Process(deployment.server("slipwayd").process.pid)
    on_dead = job(backoffLimit=0) | {"storage": {"name": "dead"}}
    in_dead = {"launch_context": {"working_directory": str(tmp_path / "dead")}}

    with disks.hung(tmp_path / "dead"):
        waiting = [client.create(on_dead) for _ in range(40)]
        stuck = client.create(job(backoffLimit=0), **in_dead)

        assert 'storage "dead" does not answer' in waiting[-1].warnings[0].description
        client.wait_for(waiting[-1].id, lambda status: "does not answer" in status.message)
        client.run(job() | {"storage": {"name": "alive"}})
        client.run(job(), launch_context={"working_directory": str(tmp_path)})
        states = [psutil.Process(thread.id).status() for thread in server.threads()]
        assert states.count(psutil.STATUS_DISK_SLEEP) <= 4
        assert len(states) < 70
        for each in [*waiting[:-1], stuck]:
            client.cancel(each.id)
            if each is not stuck:
                client.wait(each.id, pb.PHASE_CANCELLED)

    client.wait(waiting[-1].id, pb.PHASE_SUCCEEDED)


def test_an_archive_on_a_slow_link_holds_up_only_its_own_job(services):
    client, experiment = services.client, services.servers["experiment"]
    noise = random.Random(1).randbytes(4 << 20).hex()
    code = {"snapshot": client.upload(archive({"noise": noise})).id}
    with contextlib.closing(Proxy(services.address("submitter"))) as link:
        direct = experiment.flags
        experiment.flags = [*direct[:-1], f"default={link.address}"]
        experiment.restart()
        running = client.wait(client.create(job(FOREVER)).id, pb.PHASE_RUNNING)
        link.bytes_a_second = 50_000

        heavy = client.create(job(f"[ $(wc -c < noise) = {len(noise)} ]") | {"code": code})
        client.wait_for(heavy.id, lambda status: "sending its code" in status.message)
        client.cancel(running.id)
        client.wait(running.id, pb.PHASE_CANCELLED)
        client.run(job())

        assert client.get(heavy.id).status.phase == pb.PHASE_PENDING
        link.bytes_a_second = None
        client.wait(heavy.id, pb.PHASE_SUCCEEDED)
        experiment.flags = direct
        experiment.restart()


def test_the_cli_says_that_a_frozen_server_does_not_answer(slipwayd, cli):
    cli.use(slipwayd)

    with paused(slipwayd.server("slipwayd")):
        commands = [cli.start(word) for word in ("list", "watch")]
        for command in commands:
            command.wait_for(f"Waiting: {slipwayd.address()} has not answered for 3s")

    assert commands[0].finish() == 0


def test_streams_that_are_not_read_are_ended_and_others_go_on(deploy):
    deployment = deploy("--grpc-max-buffered-bytes", "100000")
    client, rest = deployment.client, Rest.of(deployment)
    done = client.run(job("seq 1500000"))
    request = rest.head_of(f"GET /v1/experiments/{done.id}/logs")
    with contextlib.ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(rest.raw(request))
        unread = deployment.connect(deployment.token).stream_logs(done.id)
        next(unread)

        def ended():
            lines = log_lines(deployment.server("slipwayd"), "ending streams that are not read")
            return sum(int(line["streams"]) for line in lines)

        wait_until(lambda: ended() == 4, "the four streams to be ended")

        with refused("UNAVAILABLE") as caught:
            list(unread)
        assert "--grpc-max-buffered-bytes" in caught.value.details()
        assert client.logs(done.id, tail_lines=1) == ["1500000"]
