"""Code from real git servers, on the local backend."""

import socket
import subprocess

import pytest

from support.api import pb
from support.git_server import PASSWORD, over_http, over_ssh
from support.history import reasons
from support.rest import Rest
from support.specs import job

SHOW = 'cat "$CODE_PATH/current/version"'


def with_code(git, cmd=SHOW, **options):
    return job(cmd, **options) | {"code": {"git": git}}


def test_a_branch_a_tag_or_a_commit_is_fetched_and_recorded(client, repository, git):
    commits = {name: repository.commit(name) for name in ("old", "tagged", "side")}
    repository.git("tag", "--annotate", "--message", "v1", "v1", commits["tagged"])
    repository.git("branch", "side")
    commits["new"] = repository.commit("new")
    wanted = {"": "new", "side": "side", "v1": "tagged"}
    wanted |= {commits["old"]: "old", commits["old"][:8]: "old"}

    for branch, version in wanted.items():
        done = client.run(with_code(git | {"branch": branch}))
        assert (client.logs(done.id), done.status.code_commit) == ([version], commits[version])


def test_all_replicas_and_retries_get_one_commit_and_a_clone_the_latest(client, repository, git):
    first = repository.commit("first")
    cmd = f"{SHOW}; [ $SLIPWAY_ATTEMPT = 2 ]"
    spec = with_code(git, cmd, roles={"Worker": 2}, retryDelay="3600s")
    experiment_id = client.create(spec).id
    client.wait(experiment_id, pb.PHASE_RESTARTING)
    second = repository.commit("second")

    # The spec that this starts from has no credentials, so the stored ones must serve.
    client.update(experiment_id, overrides=["meta.envVars.AGAIN=1", "runPolicy.retryDelay=0s"])

    done = client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    assert (client.logs(done.id), done.status.code_commit) == (["first", "first"], first)
    assert client.wait(client.clone(done.id).id, pb.PHASE_SUCCEEDED).status.code_commit == second


def test_credentials_reach_no_response_log_or_job(slipwayd, client, repository, git):
    repository.commit("one")
    spec = with_code(git, 'env; cat "$CODE_PATH"/current/.git/config; ls -A "$CODE_PATH"')
    created = client.create(spec, request_id="once")
    client.wait(created.id, pb.PHASE_SUCCEEDED)

    seen = [
        created,
        client.create(spec, request_id="once"),
        client.create(spec, validate_only=True),
        client.validate(spec),
        client.list(),
        client.logs(created.id),
        Rest.of(slipwayd).call("GET", f"/api/v1/experiment/{created.id}"),
        slipwayd.server("submitter").log(),
    ]

    assert git["url"] in str(created)
    assert [each for each in seen if PASSWORD[:7] in str(each)] == []
    assert client.logs(created.id)[-2:] == ["commit", "current"]


def test_stored_credentials_are_not_sent_to_another_address(client, repository, git):
    repository.commit("one")
    done = client.run(with_code(git, backoffLimit=0))
    with over_http(repository) as other:
        clone = client.clone(done.id, overrides=[f"code.git.url={other}"])
        assert "Authentication failed" in client.wait(clone.id, pb.PHASE_FAILED).status.message


@pytest.mark.parametrize(
    ("change", "words"),
    [({"branch": "gone"}, "remote ref gone"), ({"password": "wrong"}, "Authentication failed")],
)
def test_a_failed_fetch_fails_the_attempt_in_gits_words(client, repository, git, change, words):
    repository.commit("one")

    failed = client.run(with_code(git | change, backoffLimit=1), expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["CODE_UNAVAILABLE", "CODE_UNAVAILABLE"]
    assert words in failed.status.message


def test_https_is_verified_unless_the_spec_says_otherwise(client, repository, git, tmp_path):
    repository.commit("one")
    pem = tmp_path / "server.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*request, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    with over_http(repository, pem) as url:
        failed = client.run(with_code(git | {"url": url}, backoffLimit=0), expect=pb.PHASE_FAILED)
        done = client.run(with_code(git | {"url": url, "trustCerts": True}))

    assert "certificate" in failed.status.message
    assert client.logs(done.id) == ["one"]


def test_ssh_needs_the_key_and_a_known_host(client, repository):
    repository.commit("one")
    with over_ssh(repository) as git:
        assert client.logs(client.run(with_code(git)).id) == ["one"]
        for field, words in [("knownHosts", "Host key"), ("sshKey", "Permission denied")]:
            spec = with_code(git | {field: ""}, backoffLimit=0)
            assert words in client.run(spec, expect=pb.PHASE_FAILED).status.message


def test_a_fetch_that_hangs_says_so_delays_nobody_and_can_be_cancelled(client):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/code.git"
        experiment_id = client.create(with_code({"url": url})).id
        connection, _ = silent.accept()
        client.wait_for(experiment_id, lambda status: status.message == f"fetching {url}")
        client.run(job())

        client.cancel(experiment_id)

        client.wait(experiment_id, pb.PHASE_CANCELLED)
        with connection, connection.makefile("rb") as stream:
            connection.settimeout(30)
            assert stream.read().startswith(b"GET "), "git has hung up after its request"
