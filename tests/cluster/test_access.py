"""Credentials, and what the admin lets experiments use."""

import base64
import json
import re
import subprocess

import pytest
import yaml

from support.api import pb
from support.client import refused
from support.cluster import HOST_IMAGE, NODE, host_files
from support.history import reasons
from support.paths import BIN, ROOT
from support.waiting import TIMEOUT, wait_until


def write_kubeconfig(directory, cluster, user, **cluster_fields):
    config = json.loads(cluster.kubeconfig.read_text())
    config["users"][0]["user"] = user
    config["clusters"][0]["cluster"] |= cluster_fields
    (directory / "config").write_text(yaml.safe_dump(config))
    return directory / "config"


def write_plugin(directory):
    """A credential plugin that prints the file `answer`, and counts its runs in `runs`."""
    plugin = directory / "plugin"
    plugin.write_text('#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$1/runs"; cat "$1/answer"\n')
    plugin.chmod(0o755)
    version = "client.authentication.k8s.io/v1"

    def answer(**status):
        credential = {"apiVersion": version, "kind": "ExecCredential", "status": status}
        (directory / "answer").write_text(json.dumps(credential))

    call = {"command": "./plugin", "args": [str(directory)], "interactiveMode": "Never"}
    return {"exec": {"apiVersion": version, **call}}, answer


def assert_works(tenant):
    done = tenant.client.run(tenant.job("echo hello"))
    assert tenant.client.logs(done.id) == ["hello"]


@pytest.mark.parametrize("form", ["files", "data", "plugin"])
def test_a_client_certificate_is_enough(kubernetes, tmp_path, form):
    certificate, key = (kubernetes.cluster.pki / f"admin.{end}" for end in ("crt", "key"))
    plugin, answer = write_plugin(tmp_path)
    answer(clientCertificateData=certificate.read_text(), clientKeyData=key.read_text())
    users = {
        "files": {"client-certificate": str(certificate), "client-key": str(key)},
        "data": {
            "client-certificate-data": base64.b64encode(certificate.read_bytes()).decode(),
            "client-key-data": base64.b64encode(key.read_bytes()).decode(),
        },
        "plugin": plugin,
    }

    kubernetes.start(kubeconfig=write_kubeconfig(tmp_path, kubernetes.cluster, users[form]))

    assert_works(kubernetes)


def test_a_token_file_is_read_again_when_its_token_is_refused(kubernetes, tmp_path):
    (tmp_path / "token").write_text("stale\n")
    user = {"tokenFile": "token"}
    client = kubernetes.start(kubeconfig=write_kubeconfig(tmp_path, kubernetes.cluster, user))
    created = client.create(kubernetes.job())
    kubernetes.wait_for_message(created.id, "does not accept the submitter's credentials")

    token = kubernetes.token_of_new_account("slipway")
    (tmp_path / "token").write_text(f"{token}\n")

    assert reasons(client.wait(created.id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    assert token not in kubernetes.deployment.server("submitter").log()


def test_a_plugin_is_run_again_only_while_its_token_is_refused(kubernetes, tmp_path):
    user, answer = write_plugin(tmp_path)
    answer(token="stale")
    client = kubernetes.start(kubeconfig=write_kubeconfig(tmp_path, kubernetes.cluster, user))
    created = client.create(kubernetes.job())
    kubernetes.wait_for_message(created.id, "does not accept the submitter's credentials")

    answer(token=kubernetes.token_of_new_account("slipway"))

    client.wait(created.id, pb.PHASE_SUCCEEDED)
    runs = (tmp_path / "runs").read_text().splitlines()
    assert json.loads(runs[0])["kind"] == "ExecCredential"
    assert_works(kubernetes)
    assert (tmp_path / "runs").read_text().splitlines() == runs


def test_a_server_that_another_authority_certified_is_not_trusted(kubernetes, tmp_path):
    files = ["-keyout", tmp_path / "other.key", "-out", tmp_path / "other.crt"]
    new_authority = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=a"]
    subprocess.run([*new_authority, *files], check=True, capture_output=True)
    user = {"token": kubernetes.token_of_new_account("slipway")}
    trust = {"certificate-authority": "other.crt"}
    client = kubernetes.start(
        kubeconfig=write_kubeconfig(tmp_path, kubernetes.cluster, user, **trust)
    )

    created = client.create(kubernetes.job())

    assert kubernetes.wait_for_message(created.id, "certificate").status.phase == pb.PHASE_PENDING
    assert not kubernetes.objects()
    client.cancel(created.id)
    client.wait(created.id, pb.PHASE_CANCELLED)


def test_only_allowed_namespaces_can_be_used(kubernetes):
    client = kubernetes.start()

    with refused("INVALID_ARGUMENT") as refusal:
        client.create(kubernetes.job(meta={"namespace": "kube-system"}))

    assert "meta.namespace" in refusal.value.details()
    assert client.list() == []


def test_only_allowed_service_accounts_can_be_used(kubernetes):
    for name in ("trainer", "deployer"):
        kubernetes.kube.create("serviceaccounts", {"metadata": {"name": name}})
    client = kubernetes.start("--allowed-service-accounts", "trainer")
    as_deployer = {"serviceAccountName": "deployer"}

    for options in (
        {"kubernetes": as_deployer},
        {"roles": {"Worker": {"kubernetes": as_deployer}}},
    ):
        with refused("INVALID_ARGUMENT") as refusal:
            client.create(kubernetes.job(**options))
        assert "serviceAccountName" in refusal.value.details()

    [pod] = kubernetes.pods(kubernetes.running(kubernetes={"serviceAccountName": "trainer"}))
    assert pod["spec"]["serviceAccountName"] == "trainer"


def documented_roles():
    """That of a namespace, and that of the cluster."""
    page = (ROOT / "docs/guides/kubernetes.md").read_text()
    return map(yaml.safe_load, re.findall(r"```yaml\n(rules:.*?)```", page, re.DOTALL))


def start_slipwayd_in_a_pod(tenant, data_dir):
    """With no kubeconfig and no allowed namespaces. Returns its address on the node."""
    volumes, mounts = host_files(BIN)
    volumes.append({"name": "data", "hostPath": {"path": str(data_dir)}})
    mounts.append({"name": "data", "mountPath": "/data"})
    # The cluster has no kube-proxy, so the API server's usual address leads nowhere.
    server = json.loads(tenant.cluster.kubeconfig.read_text())["clusters"][0]["cluster"]["server"]
    host, port = server.removeprefix("https://").split(":")
    variables = {"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port}
    ports = [f"--{each}-listen=127.0.0.1:0" for each in ("grpc", "http", "metrics")]
    container = {
        "name": "slipwayd",
        "image": HOST_IMAGE,
        "command": [f"{BIN}/slipwayd", "--data-dir=/data", f"--backend={tenant.backend}", *ports],
        "env": [{"name": name, "value": value} for name, value in variables.items()],
        "volumeMounts": mounts,
    }
    spec = {"serviceAccountName": "slipway", "hostNetwork": True, "restartPolicy": "Never"}
    spec |= {"nodeName": NODE, "containers": [container], "volumes": volumes}
    tenant.kube.create("pods", {"metadata": {"name": "slipwayd"}, "spec": spec})
    endpoints = data_dir / "slipwayd.json"
    wait_until(endpoints.exists, lambda: f"slipwayd:\n{tenant.kubectl('logs', 'slipwayd')}")
    return json.loads(endpoints.read_text())["grpc"]


def test_a_pods_own_account_with_the_documented_role_is_enough(tenant, tmp_path):
    role, cluster_role = documented_roles()
    tenant.kube.create("roles", {"metadata": {"name": "slipway"}, **role})
    account = tenant.new_account("slipway", {"kind": "Role", "name": "slipway"})
    own = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": tenant.namespace}}
    binding = {"roleRef": {"kind": "ClusterRole", "name": tenant.namespace}, "subjects": [account]}
    for kind, rest in (("ClusterRole", cluster_role), ("ClusterRoleBinding", binding)):
        tenant.kubectl("create", "-f", "-", stdin=json.dumps({**own, "kind": kind, **rest}))
    address = start_slipwayd_in_a_pod(tenant, tmp_path)
    access = ["--server", address, "--token", (tmp_path / "token").read_text().strip()]
    # One replica must be stopped, and two must be labelled.
    spec = tenant.job("echo trained", roles={"Worker": 2, "Ps": {"cmd": "sleep 3600"}})

    run = ["timeout", TIMEOUT, BIN / "slipway", "run", "-", *access]
    output = tenant.cluster.run("exec", *run, stdin=json.dumps(spec))

    assert output.count("trained") == 2
    assert "forbidden" not in tenant.kubectl("logs", "slipwayd")
    tenant.kube.delete("pods", "slipwayd")
    tenant.wait_until_empty()
