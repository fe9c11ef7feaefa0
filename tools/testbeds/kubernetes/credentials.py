"""Certificates, the administrator's token and the kubeconfig."""

import json
import secrets

from testbeds.kubernetes.state import FIRST_NODE, State
from testbeds.processes import run

_NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")


def _certify(state: State, name: str, subject: str, *options: str) -> None:
    files = ("-keyout", state.pki / f"{name}.key", "-out", state.pki / f"{name}.crt")
    run("openssl", "req", "-x509", *_NEW_KEY, "-subj", subject, *files, *options)


def create(state: State, port: int) -> None:
    """Fills `state.pki`, and writes a kubeconfig that works outside and on the first node."""
    pki = state.pki
    pki.mkdir()
    _certify(state, "ca", "/CN=test-cluster")
    signed = ["-CA", f"{pki}/ca.crt", "-CAkey", f"{pki}/ca.key"]
    signed += ["-addext", "basicConstraints=CA:FALSE"]
    names = "subjectAltName=IP:127.0.0.1" + "".join(f",IP:{node.ip}" for node in state.nodes())
    _certify(state, "server", "/CN=server", *signed, "-addext", names)
    _certify(state, "admin", "/O=system:masters/CN=admin", *signed)
    run("openssl", "ecparam", "-genkey", "-name", "P-256", "-out", pki / "sa.key")

    token = secrets.token_hex(16)
    (pki / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    cluster = {
        "server": f"https://127.0.0.1:{port}",
        "certificate-authority": f"{pki}/ca.crt",
    }
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
    }
    state.kubeconfig.write_text(json.dumps(kubeconfig, indent=2))
    cluster["server"] = f"https://{FIRST_NODE.ip}:{port}"
    (pki / "kubelet.conf").write_text(json.dumps(kubeconfig))
