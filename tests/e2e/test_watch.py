"""The guarantees of a watch: in order, with no gap and no repeat."""

import contextlib
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from support.api import pb
from support.client import Watch, phases, refused
from support.identity import log_lines
from support.specs import FOREVER, job
from support.waiting import TIMEOUT, wait_until


@pytest.fixture
def client(services):
    """With the watcher in a process of its own."""
    return services.client


def up_to(watch, sequence):
    return watch.until(lambda event: event.sequence >= sequence)


def sequences(events):
    return [event.sequence for event in events]


def test_a_watch_with_no_cursor_starts_from_now(client):
    earlier = client.run(job())

    watch = client.watch()
    later = client.run(job())

    assert watch.sequence == earlier.status.sequence
    assert up_to(watch, later.status.sequence) == client.events(later.id)


def test_a_cursor_replays_what_follows_it_then_goes_live(client):
    client.run(job())
    client.run(job())

    watches = {cursor: client.watch(after_sequence=cursor) for cursor in (0, 1, 4)}
    head = client.run(job()).status.sequence

    for cursor, watch in watches.items():
        assert sequences(up_to(watch, head)) == list(range(cursor + 1, head + 1))


def test_subscribers_that_join_under_load_all_see_the_same_log(client):
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(client.run, job()) for _ in range(24)]
        watches = []
        for run in runs[::4]:
            run.result()
            watches.append(client.watch(after_sequence=0))
    head = client.list_page().sequence

    first, *others = (up_to(watch, head) for watch in watches)

    assert sequences(first) == list(range(1, head + 1))
    assert others == [first] * len(others)


def test_get_is_never_behind_an_event(client):
    created = client.create(job('[ "$SLIPWAY_ATTEMPT" = 3 ]'))

    for event in client.watch(experiment_id=created.id):
        assert client.get(created.id).status.sequence >= event.sequence

    assert event.phase == pb.PHASE_SUCCEEDED


@pytest.mark.parametrize(
    "selector", [{"namespace": "team"}, {"tag": "chosen"}, {"phase": pb.PHASE_FAILED}], ids=str
)
def test_a_filter_selects_the_same_live_and_in_replay(client, selector):
    live = client.watch(**selector)
    client.run(job())
    spec = job("exit 127", meta={"namespace": "team", "tags": ["other", "chosen"]})
    chosen = client.run(spec, expect=pb.PHASE_FAILED)

    expected = client.events(chosen.id)[-1 if "phase" in selector else 0 :]
    assert up_to(live, chosen.status.sequence) == expected
    assert up_to(client.watch(after_sequence=0, **selector), chosen.status.sequence) == expected


def test_a_watch_of_one_experiment_resumes_and_ends(client):
    done = client.run(job())
    events = client.events(done.id)

    for seen, event in enumerate(events, 1):
        resumed = client.watch(experiment_id=done.id, after_sequence=event.sequence)
        assert list(resumed) == events[seen:]


def test_an_idle_stream_carries_bookmarks(deploy):
    client = deploy("--bookmark-interval", "200ms").client
    watch = client.watch(tag="never")

    head = client.run(job()).status.sequence

    bookmarks = itertools.dropwhile(lambda each: each.sequence < head, watch.stream)
    for bookmark in itertools.islice(bookmarks, 2):
        assert (bookmark.sequence, len(bookmark.events)) == (head, 0)


def test_a_cursor_from_the_future_is_out_of_range(client):
    head = client.run(job()).status.sequence

    with refused("OUT_OF_RANGE"):
        client.watch(after_sequence=head + 1)


def test_a_subscriber_rides_out_a_restart_of_the_experiment_service(services, client):
    watch = client.watch()
    created = client.create(job(FOREVER))
    events = watch.until(lambda event: event.phase == pb.PHASE_RUNNING)

    services.servers["experiment"].restart()
    client.cancel(created.id)

    events += watch.until(lambda event: event.phase == pb.PHASE_CANCELLED)
    assert sequences(events) == list(range(1, len(events) + 1))
    assert phases(events) == ["PENDING", "RUNNING", "CANCELLED"]


def test_a_subscriber_resumes_after_the_watcher_was_down(services, client):
    watch = client.watch()
    up_to(watch, client.run(job()).status.sequence)

    services.servers["watcher"].kill()
    missed = client.run(job())
    with refused("UNAVAILABLE"):
        next(watch)
    services.servers["watcher"].start()

    resumed = client.watch(after_sequence=watch.sequence)
    assert up_to(resumed, missed.status.sequence) == client.events(missed.id)


@contextlib.contextmanager
def narrow_watch(deployment):
    # Without the probe, gRPC takes in only 64 KiB that the application has not read.
    options = [("grpc.http2.bdp_probe", 0), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(deployment.address("watcher"), options) as channel:
        method = pb.StatusWatcherServiceStub(channel).WatchExperiments
        yield Watch(deployment.client.call(method, pb.WatchExperimentsRequest()))


def flood(client):
    """Makes about 2 MB of events, and returns the last sequence."""
    created = client.create(job(FOREVER))
    for number in range(500):
        tags = [f"{number}-{tag}".ljust(60, "x") for tag in range(30)]
        head = client.update(created.id, job(FOREVER, meta={"tags": tags})).status.sequence
    return head


def test_a_stalled_subscriber_delays_nobody_and_misses_nothing(services, client):
    with narrow_watch(services) as stalled:
        attentive = client.watch()
        head = flood(client)

        events = up_to(attentive, head)

        assert sequences(events) == list(range(1, head + 1))
        assert up_to(stalled, head) == events


def test_a_stalled_subscriber_is_ended_when_its_memory_is_needed(deploy):
    deployment = deploy("--grpc-max-buffered-bytes", "1000")
    server = deployment.server("watcher")
    with narrow_watch(deployment) as stalled:
        flood(deployment.client)

        wait_until(lambda: log_lines(server, "ending streams that are not read"), "its end")

        with refused("UNAVAILABLE") as caught:
            list(stalled)
        assert "--grpc-max-buffered-bytes" in caught.value.details()


def test_a_request_that_is_no_message_harms_no_later_call(client):
    channel = client.channel("watcher")
    path = "/slipway.v1.StatusWatcherService/WatchExperiments"

    for _ in range(8):
        with refused("INTERNAL"):
            next(client.call(channel.unary_stream(path), b"\xff"))
        with refused("UNAUTHENTICATED"):
            next(client.watcher.WatchExperiments(pb.WatchExperimentsRequest(), timeout=TIMEOUT))

    assert phases(client.events(client.run(job()).id))[-1] == "SUCCEEDED"


def test_a_watch_that_is_cancelled_at_any_moment_leaves_nothing(services, client):
    kept = client.watch()
    head = client.run(job()).status.sequence
    request = pb.WatchExperimentsRequest(after_sequence=0)

    for number in range(300):
        stream = client.call(client.watcher.WatchExperiments, request)
        time.sleep(number % 30 / 10_000)
        stream.cancel()

    watcher = services.servers["watcher"]
    wait_until(lambda: watcher.metrics()["slipway_watch_subscribers"] == 1, "the others to go")
    assert sequences(up_to(kept, head)) == list(range(1, head + 1))


def test_a_watch_by_tag_is_told_when_an_experiment_loses_the_tag(client):
    live = client.watch(tag="a")
    created = client.create(job("sleep 3600", meta={"tags": ["a", "b"]}))
    client.wait(created.id, pb.PHASE_RUNNING)

    client.update(created.id, job("sleep 3600", meta={"tags": ["b"]}))
    client.cancel(created.id)
    client.wait(created.id)
    later = client.create(job(meta={"tags": ["a"]}))

    for watch in (live, client.watch(tag="a", after_sequence=0)):
        last = watch.until(lambda event: event.experiment_id == later.id)[-2]
        assert (last.phase, last.tags, last.removed_tags) == (pb.PHASE_RUNNING, ["b"], ["a"])
