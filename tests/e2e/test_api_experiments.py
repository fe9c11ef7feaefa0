"""List, update, clone and the other methods of ExperimentService."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.api import pb
from support.client import refused
from support.history import reasons
from support.specs import FOREVER, job


def ids(experiments):
    return [each.id for each in experiments]


@pytest.fixture
def running(client):
    return client.wait(client.create(job(FOREVER)).id, pb.PHASE_RUNNING)


def test_list_filters_combine(client):
    a = client.run(job(meta={"name": "a", "tags": ["x", "y"]}))
    b = client.run(job("exit 127", meta={"name": "b", "tags": ["y"]}), expect=pb.PHASE_FAILED)
    c = client.run(job(meta={"name": "a", "namespace": "team", "tags": ["xy"]}))

    assert ids(client.list()) == ids([c, b, a])
    assert ids(client.list(name="a")) == ids([c, a])
    assert ids(client.list(tag="x")) == [a.id]
    assert ids(client.list(tag="y", phase=pb.PHASE_FAILED)) == [b.id]
    assert ids(client.list(namespace="team")) == [c.id]
    assert ids(client.list(owner=a.owner, namespace="default")) == ids([b, a])
    for nothing in ({"owner": "nobody"}, {"name": "%"}, {"tag": "' OR ''='"}):
        assert client.list(**nothing) == []


def test_pages_neither_skip_nor_repeat_while_the_list_changes(client):
    newest_first = ids(client.run(job()) for _ in range(7))[::-1]

    first = client.list_page(page_size=3)
    client.create(job())
    client.delete(newest_first[2])
    second = client.list_page(page_size=3, page_token=first.next_page_token)
    third = client.list_page(page_size=3, page_token=second.next_page_token)

    assert ids([*first.experiments, *second.experiments, *third.experiments]) == newest_first
    assert not third.next_page_token


def test_bad_paging_is_refused(client):
    for _ in range(2):
        client.create(job())
    token = client.list_page(page_size=1).next_page_token

    for fields in ({"page_size": -1}, {"page_token": "junk"}, {"page_token": token, "tag": "x"}):
        with refused("INVALID_ARGUMENT"):
            client.list_page(**fields)


@pytest.mark.parametrize("method", ["get", "cancel", "delete", "clone", "logs", "events"])
def test_an_unknown_id_is_not_found(client, method):
    with refused("NOT_FOUND") as caught:
        getattr(client, method)("x-unknown")

    assert "x-unknown" in caught.value.details()


def test_logs_of_what_an_experiment_does_not_have_are_refused(client):
    done = client.run(job())

    for field, value in {"role": "Chief", "index": 1, "attempt": 2}.items():
        with refused("NOT_FOUND") as caught:
            client.logs(done.id, **{field: value})
        assert caught.value.details().startswith(field)
    with refused("INVALID_ARGUMENT"):
        client.logs(done.id, tail_lines=-1)


def test_a_stale_etag_is_aborted(client, running):
    updated = client.update(running.id, job(FOREVER, meta={"tags": ["a"]}), etag=running.etag)
    assert updated.etag != running.etag

    with refused("ABORTED"):
        client.update(running.id, job(FOREVER, meta={"tags": ["b"]}), etag=running.etag)

    assert client.get(running.id).spec.meta.tags == ["a"]


def test_of_racing_updates_with_one_etag_one_wins(client, running):
    def update(tag):
        client.update(running.id, job(FOREVER, meta={"tags": [tag]}), etag=running.etag)

    with ThreadPoolExecutor() as pool:
        calls = {tag: pool.submit(update, tag) for tag in "abcdef"}

    winners = [tag for tag, call in calls.items() if not call.exception()]
    assert len(winners) == 1
    assert client.get(running.id).spec.meta.tags == winners


def test_a_mask_replaces_only_its_fields(client, running):
    patch = {"meta": {"tags": ["kept"], "cmd": "ignored"}}

    updated = client.update(running.id, patch, update_mask={"paths": ["meta.tags"]})

    assert (updated.spec.meta.tags, updated.spec.meta.cmd) == (["kept"], FOREVER)
    assert updated.spec.spec == running.spec.spec


@pytest.mark.parametrize(
    "change",
    [
        {"spec": job(FOREVER, meta={"namespace": "other"})},
        {"spec": job(FOREVER, backoffLimit=-1)},
        {"spec": job(FOREVER), "update_mask": {"paths": ["meta.colour"]}},
    ],
    ids=["namespace", "violation", "mask"],
)
def test_a_bad_update_changes_nothing(client, running, change):
    with refused("INVALID_ARGUMENT"):
        client.update(running.id, **change)

    assert client.get(running.id).spec == running.spec


def test_an_update_that_only_validates_changes_nothing(client, running):
    preview = client.update(running.id, overrides=["meta.cmd=echo new"], validate_only=True)

    assert preview.spec.meta.cmd == "echo new"
    client.cancel(running.id)
    cancelled = client.wait(running.id)
    assert (cancelled.spec, reasons(cancelled)) == (running.spec, ["CANCELLED"])


def test_a_finished_experiment_is_final(client):
    done = client.run(job())

    with refused("FAILED_PRECONDITION"):
        client.update(done.id, job("false"))
    with refused("FAILED_PRECONDITION"):
        client.cancel(done.id)

    assert client.get(done.id) == done


def test_a_clone_is_a_new_run_of_the_spec(client):
    original = client.run(job('echo "lr=$LR"', meta={"envVars": {"LR": "1"}, "tags": ["sweep"]}))

    plain = client.clone(original.id)
    varied = client.clone(original.id, name="faster", overrides=["meta.envVars.LR=2"])

    assert plain.spec.meta.name.startswith("test-") and plain.spec.meta.tags == ["sweep"]
    assert varied.spec.meta.name == "faster"
    logs = [client.logs(each.id, follow=True) for each in (original, plain, varied)]
    assert logs == [["lr=1"], ["lr=1"], ["lr=2"]]


def test_a_clone_is_safe_to_repeat(client):
    original = client.run(job())

    clones = {client.clone(original.id, request_id="again").id for _ in range(2)}

    assert len(clones) == 1
    assert len(client.list()) == 2


def test_racing_creates_with_one_request_id_make_one_experiment(client):
    with ThreadPoolExecutor(8) as pool:
        created = pool.map(lambda _: client.create(job(), request_id="race").id, range(8))

    assert list(set(created)) == ids(client.list())


def test_a_request_id_is_scoped_to_its_namespace(client):
    for namespace in ("one", "two"):
        client.create(job(meta={"namespace": namespace}), request_id="same")

    assert len(client.list()) == 2


def test_a_request_id_outlasts_a_restart_and_a_delete(slipwayd, client):
    spec = job(meta={"envVars": dict.fromkeys("ABCDEFGH", "1")})
    first = client.run(spec, request_id="once")

    slipwayd.servers["slipwayd"].restart()
    assert client.create(spec, request_id="once").id == first.id

    client.delete(first.id)
    with refused("ALREADY_EXISTS"):
        client.create(spec, request_id="once")
