"""Values that jobs get, and that nobody reads back."""

import gzip
import hashlib
import subprocess

from support.api import pb
from support.client import refused
from support.identity import token_of, tokens_file
from support.paths import BIN
from support.rest import Rest
from support.server import refusal
from support.specs import job

VALUE = "hunter2-of-the-hub"
DIGEST = 'printf %s "$TOKEN" | sha256sum | cut -c -64'


def digest_of(value):
    return hashlib.sha256(value.encode()).hexdigest()


def using(name, cmd=DIGEST, **run_policy):
    return job(cmd, meta={"secrets": {"TOKEN": name}}, **run_policy)


def test_no_answer_event_log_store_or_backup_has_a_secret_or_a_credential(
    deploy, repository, git, tmp_path
):
    repository.commit("first")
    site = deploy("--log-level=debug")
    client, rest = site.client, Rest.of(site)
    seen = [rest.call("POST", "/v1/secrets", {"name": "hub", "value": VALUE})]
    spec = using("hub", f'{DIGEST}; echo "${{#MINE}}"') | {"code": {"git": git}}
    context = pb.LaunchContext(environment=[b"PATH=/usr/bin:/bin", b"MINE=hunter2"])
    done = client.run(spec, launch_context=context)
    clone = client.wait(client.clone(done.id).id, pb.PHASE_SUCCEEDED)
    seen += [done, client.events(done.id), client.create(spec, validate_only=True)]
    seen += [rest.call("GET", "/v1/secrets"), rest.call("GET", "/v1/secrets/hub")]
    backup = tmp_path / "backup"
    subprocess.run(
        [BIN / "slipwayd", "--data-dir", site.data_dir, "--backup-to", backup], check=True
    )

    assert client.logs(done.id) == client.logs(clone.id) == [digest_of(VALUE), "7"]
    files = [*site.data_dir.glob("experiment/*.db*"), site.server("experiment").log_path]
    assert len(files) > 1
    for data in [
        str(seen).encode(),
        gzip.decompress(backup.read_bytes()),
        *(path.read_bytes() for path in files),
    ]:
        assert b"hunter2" not in data
        assert git["password"].encode() not in data
    assert (site.data_dir / "key").stat().st_mode & 0o777 == 0o600


def test_an_attempt_gets_the_value_of_its_start_and_fails_by_name_without_one(client):
    with refused("INVALID_ARGUMENT") as error:
        client.create(using("hub"))
    assert error.value.details().startswith('meta.secrets.TOKEN: namespace "default" has no secret')
    for name in ("hub", "gone"):
        client.secret("Create", name=name, value="old")
    client.set_queue("default", paused=True)
    renewed, orphan = client.create(using("hub")), client.create(using("gone"))
    client.secret("Update", name="hub", value="new")
    client.secret("Delete", name="gone")
    client.set_queue("default", paused=False)

    client.wait(renewed.id, pb.PHASE_SUCCEEDED)
    assert client.logs(renewed.id) == [digest_of("new")]
    failed = client.wait(orphan.id, pb.PHASE_FAILED).status
    assert failed.reason == pb.REASON_REJECTED
    assert "meta.secrets.TOKEN" in failed.message


def test_a_new_key_goes_before_the_old_and_a_lost_key_is_named(deploy, tmp_path):
    keys = tmp_path / "keys"
    keys.write_text("short\n")
    assert "at least 32" in refusal("slipwayd", tmp_path / "unused", "--key-file", keys)
    keys.write_text("a" * 32)
    site = deploy("--key-file", keys)
    client = site.client
    for name in ("old", "renewed"):
        client.secret("Create", name=name, value=VALUE)

    keys.write_text(f"\ufeff{'b' * 32}\r\n{'a' * 32}\r\n")
    site.server("experiment").restart()
    assert client.logs(client.run(using("old")).id) == [digest_of(VALUE)]
    client.secret("Update", name="renewed", value=VALUE)

    keys.write_text("b" * 32)
    site.server("experiment").restart()
    assert client.logs(client.run(using("renewed")).id) == [digest_of(VALUE)]
    with refused("FAILED_PRECONDITION") as error:
        client.create(using("old"))
    assert "cannot decrypt secret old" in error.value.details()


def test_a_secret_belongs_to_its_namespace_and_is_changed_by_its_owner_or_an_admin(
    deploy, tmp_path
):
    roles = {
        "ana": {"lab": "submitter"},
        "ben": {"lab": "submitter", "lab-2": "submitter", "ops": "viewer"},
        "boss": {"lab": "admin"},
    }
    (tmp_path / "tokens").write_text(tokens_file(roles))
    site = deploy("--tokens-file", tmp_path / "tokens")
    ana, ben, boss = (site.connect(token_of(user)) for user in roles)
    ana.secret("Create", name="hub", value=VALUE)
    for namespace, name in [("lab-2", "b"), ("lab-2", "a"), ("hidden", "h"), ("ops", "o")]:
        site.client.secret("Create", namespace=namespace, name=name, value=VALUE)

    with refused("PERMISSION_DENIED"):
        ben.secret("Update", namespace="lab", name="hub", value="mine")
    with refused("INVALID_ARGUMENT"):
        ben.create(job(meta={"namespace": "lab-2", "secrets": {"TOKEN": "hub"}}))
    assert boss.secret("Update", name="hub", value="new").owner == "ana"
    first = ben.secret("List", page_size=2)
    second = ben.secret("List", page_size=2, page_token=first.next_page_token)
    assert [each.name for each in [*first.secrets, *second.secrets]] == ["hub", "a", "b", "o"]
    assert second.next_page_token == ""


def test_the_command_line_takes_a_value_as_people_save_it(slipwayd, cli):
    cli.use(slipwayd)
    key = "-----BEGIN-----\nabc\n-----END-----\n"
    for saved, value in [(f"\ufeff{VALUE}\r\n", VALUE), (f"{VALUE} \n", f"{VALUE} "), (key, key)]:
        cli("secret", "set", "hub", input=saved)
        assert digest_of(value) in cli("run", cli.write(using("hub"))).stdout

    assert (
        "not UTF-8"
        in cli(
            "secret", "set", "hub", input=VALUE.encode("utf-16"), text=False, code=2
        ).stderr.decode()
    )
    assert "value: is required" in cli("secret", "set", "hub", input="", code=2).stderr
    assert cli("secret", "list").stdout.splitlines()[1].split()[:3] == ["default", "hub", "admin"]
    for backend in ("local", "kubernetes"):
        cli(
            "render",
            cli.write(using("hub") | {"environment": {"image": "a"}}),
            "--backend",
            backend,
        )
    cli("secret", "delete", "hub")
    assert cli("secret", "list").stdout == "No secrets.\n"
