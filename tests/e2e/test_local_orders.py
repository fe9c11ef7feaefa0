"""slipway-submitter alone, given orders as the experiment service gives them."""

import pytest
from google.protobuf import json_format

from support.api import pb
from support.client import Client, refused
from support.deployment import Deployment
from support.specs import FOREVER, job
from support.waiting import wait_until

ENDED = {pb.ATTEMPT_STATE_SUCCEEDED, pb.ATTEMPT_STATE_FAILED, pb.ATTEMPT_STATE_STOPPED}


def start(name, spec, attempt=1):
    plan = pb.AttemptPlan(experiment_id=name, attempt=attempt, installation_id="store")
    json_format.ParseDict(spec, plan.spec)
    return pb.Order(start=plan)


def stop(name, attempt=1):
    return pb.Order(stop=pb.AttemptId(experiment_id=name, attempt=attempt))


def release(name, attempt=1):
    return pb.Order(release=pb.AttemptId(experiment_id=name, attempt=attempt))


class Submitter:
    def __init__(self, deployment):
        self.deployment = deployment
        self.server = deployment.start_server("submitter", [])
        self.client = deployment.connect(deployment.token)
        self.stub = pb.SubmitterServiceStub(self.client.channel("submitter"))
        self.leader = pb.Leader(epoch=5, installation_id="store", sequence=100)

    def apply(self, *orders):
        """Returns the overtaken attempts."""
        request = pb.ApplyOrdersRequest(leader=self.leader, orders=orders)
        response = self.client.call(self.stub.ApplyOrders, request)
        return [(each.experiment_id, each.attempt) for each in response.overtaken]

    def observe(self):
        request = pb.ObserveAttemptsRequest(leader=self.leader)
        return self.client.call(self.stub.ObserveAttempts, request)

    def snapshot(self):
        found = {}
        for response in self.observe():
            found |= {(each.experiment_id, each.attempt): each for each in response.observations}
            if response.snapshot_complete:
                return found
        raise AssertionError("the stream ended")

    def wait(self, name, states=ENDED, attempt=1):
        for response in self.observe():
            for each in response.observations:
                if (each.experiment_id, each.attempt) == (name, attempt) and each.state in states:
                    return each
        raise AssertionError("the stream ended")

    def follow(self, name, attempt=1):
        request = pb.StreamLogsRequest(id=name, attempt=attempt, follow=True)
        stream = self.client.call(self.stub.ReadLogs, request)
        return (line.text for response in stream for line in response.lines)

    def collect_orphans(self, *experiment_ids):
        request = pb.CollectOrphansRequest(leader=self.leader, experiment_ids=experiment_ids)
        self.client.call(self.stub.CollectOrphans, request)

    def restart_without_ledger(self):
        self.server.kill()
        self.deployment.lose_ledger()
        self.server.start()


@pytest.fixture
def submitter(tmp_path):
    deployment = Deployment(tmp_path)
    try:
        submitter = Submitter(deployment)
        yield submitter
        unended = [key for key, each in submitter.snapshot().items() if each.state not in ENDED]
        submitter.apply(*(stop(*key) for key in unended))
        deployment.wait_for_no_job_processes()
        submitter.client.close()
        assert submitter.server.stop() == 0
    finally:
        deployment.close()


def test_a_repeated_start_runs_once_and_after_its_release_is_overtaken(submitter):
    order = start("a", job("echo ran"))
    assert submitter.apply(order, order) == []
    ended = submitter.wait("a")
    assert ended.state == pb.ATTEMPT_STATE_SUCCEEDED

    submitter.server.restart()
    assert submitter.apply(order) == []
    assert submitter.snapshot() == {("a", 1): ended}

    assert submitter.apply(release("a"), order, stop("a")) == [("a", 1), ("a", 1)]
    assert submitter.snapshot() == {}
    assert list(submitter.follow("a")) == ["ran"]


def test_a_stop_that_overtakes_its_start_keeps_it_from_running(submitter):
    submitter.apply(stop("a", 2))
    submitter.server.restart()

    overtaken = submitter.apply(start("a", job("echo ran"), 2), start("a", job("echo ran"), 1))

    assert overtaken == [("a", 1)]
    assert submitter.wait("a", attempt=2).state == pb.ATTEMPT_STATE_STOPPED
    assert list(submitter.follow("a", 2)) == []


def test_a_replaced_leader_is_refused_and_its_stream_ends(submitter):
    stream = submitter.observe()
    assert next(stream).snapshot_complete
    submitter.leader.epoch = 6
    submitter.apply()
    with refused("ABORTED"):
        next(stream)

    submitter.server.restart()
    submitter.leader.epoch = 5
    with refused("ABORTED"):
        submitter.apply(start("a", job()))

    submitter.leader.epoch = 6
    assert submitter.snapshot() == {}


def test_a_purge_stops_the_job_and_removes_its_state_but_not_its_mark(submitter):
    submitter.apply(start("a", job(FOREVER)))
    assert next(submitter.follow("a")) == "started"

    def files():
        return list(submitter.deployment.data_dir.glob("submitter/**/a*"))

    assert files()

    submitter.apply(pb.Order(purge_experiment_id="a"))

    wait_until(lambda: not files() and not submitter.snapshot(), "the purge")
    assert submitter.apply(start("a", job())) == [("a", 1)]


def test_a_follower_waits_for_an_attempt_that_is_not_ordered_yet(submitter):
    lines = submitter.follow("a")

    submitter.apply(start("a", job("echo one; echo two")))

    assert list(lines) == ["one", "two"]


def test_a_bad_plan_is_rejected_and_the_rest_of_its_batch_runs(submitter):
    submitter.apply(start("bad", job(framework="Caffe")), start("good", job()))

    assert submitter.wait("bad").reason == pb.REASON_REJECTED
    assert submitter.wait("good").state == pb.ATTEMPT_STATE_SUCCEEDED


def test_a_batch_with_an_id_that_is_no_file_name_does_nothing(submitter):
    with refused("INVALID_ARGUMENT"):
        submitter.apply(start("good", job()), start("no/name", job()))

    assert submitter.snapshot() == {}


def test_calls_need_the_token(submitter):
    stranger = Client(submitter.deployment.address, None)
    with refused("UNAUTHENTICATED"):
        stranger.call(submitter.stub.ApplyOrders, pb.ApplyOrdersRequest())
    with refused("UNAUTHENTICATED"):
        next(stranger.call(submitter.stub.ReadLogs, pb.StreamLogsRequest(id="a", attempt=1)))


def test_of_jobs_that_the_ledger_has_lost_only_the_unlisted_are_collected(submitter):
    submitter.apply(start("orphan", job(FOREVER)), start("listed", job(FOREVER)))
    for name in ("orphan", "listed"):
        submitter.wait(name, {pb.ATTEMPT_STATE_RUNNING})
    submitter.restart_without_ledger()

    def runs():
        return {path.name for path in submitter.deployment.data_dir.glob("submitter/*/runs/*")}

    submitter.collect_orphans("listed")
    wait_until(lambda: runs() == {"listed.1"}, "the orphan to go")
    submitter.collect_orphans()
    wait_until(lambda: not runs(), "the other to go")


def test_a_restore_is_remembered(submitter):
    submitter.apply()
    assert submitter.server.metrics()["slipway_submitter_restore_detected"] == 0

    submitter.leader.MergeFrom(pb.Leader(epoch=6, sequence=40))
    submitter.apply()
    submitter.server.restart()
    submitter.leader.MergeFrom(pb.Leader(epoch=7, sequence=500))
    submitter.apply()

    assert submitter.server.metrics()["slipway_submitter_restore_detected"] == 1
