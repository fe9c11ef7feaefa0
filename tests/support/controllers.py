"""The real training operator, JobSet and Kueue, on the test cluster's first node.

SLIPWAY_CONTROLLERS names a directory with a folder for each, which holds its program `manager`, its
CRDs in `crds/`, and its webhook configurations in `webhooks.yaml`.
"""

import base64
import json
import os
import shutil
import subprocess
from pathlib import Path

import yaml

from support.waiting import wait_until

# Each one's name, and the port of its webhooks. The next port is that of its probes.
_PORTS = {"training-operator": 9443, "jobset": 9453, "kueue": 9463}
_CERTIFICATES = "tmp/k8s-webhook-server/serving-certs"
_KUEUE_MANAGES = ["batch/job", "jobset.x-k8s.io/jobset"] + [
    f"kubeflow.org/{kind}" for kind in ("pytorchjob", "tfjob", "xgboostjob", "jaxjob")
]


def directory():
    """None if the tests are to use stand-ins."""
    named = os.environ.get("SLIPWAY_CONTROLLERS")
    return Path(named).resolve() if named else None


def crds():
    return [directory() / name / "crds" for name in _PORTS]


def start(cluster):
    """Returns once all three serve their webhooks."""
    for namespace in ("kubeflow", "kueue-system"):
        cluster.kube.create("namespaces", {"metadata": {"name": namespace}})
    _start_operator(cluster)
    _start_configured(cluster, "jobset", "config.jobset.x-k8s.io/v1alpha1", {})
    settings = {
        "integrations": {"frameworks": _KUEUE_MANAGES},
        "featureGates": {"VisibilityOnDemand": False},
    }
    _start_configured(cluster, "kueue", "config.kueue.x-k8s.io/v1beta2", settings)
    for name, port in _PORTS.items():
        probe = cluster.command(
            "exec", "curl", "--noproxy", "*", "-fs", f"http://127.0.0.1:{port + 1}/readyz"
        )
        wait_until(lambda probe=probe: _succeeds(probe), f"{name}: see {cluster.directory}/logs")


def _succeeds(command):
    return subprocess.run(command, capture_output=True).returncode == 0


def _root_of(cluster, name):
    """They keep certificates at fixed paths, so each gets a file system of its own."""
    return cluster.directory / "scratch" / name


def _run(cluster, name, *flags):
    root = _root_of(cluster, name)
    root.mkdir(exist_ok=True)
    sandbox = ["bwrap", "--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--chdir", "/"]
    for path in ("/usr", "/lib", "/lib64", cluster.pki, cluster.kubeconfig):
        sandbox += ["--ro-bind-try", path, path]
    sandbox += [
        "--ro-bind",
        directory() / name / "manager",
        "/manager",
        "--setenv",
        "TMPDIR",
        "/tmp",
    ]
    cluster.start_on_node(name, *sandbox, "/manager", *flags)


def _add_webhooks(cluster, name, client_for, configuration_name):
    """`client_for` makes a webhook's clientConfig from its path."""
    for each in filter(
        None, yaml.safe_load_all((directory() / name / "webhooks.yaml").read_text())
    ):
        each["metadata"] = {"name": configuration_name}
        for webhook in each["webhooks"]:
            webhook["clientConfig"] = client_for(webhook["clientConfig"]["service"]["path"])
        cluster.kube.create(f"{each['kind'].lower()}s", each)


def _start_operator(cluster):
    """It makes its own certificate, for its Service, and leaves it in a Secret."""
    name, port, kube = (
        "training-operator",
        _PORTS["training-operator"],
        cluster.kube.within("kubeflow"),
    )
    service = {"type": "ExternalName", "externalName": "localhost"}
    kube.create("services", {"metadata": {"name": name}, "spec": service})
    kube.create("secrets", {"metadata": {"name": f"{name}-webhook-cert"}})
    reference = {"name": name, "namespace": "kubeflow", "port": port}
    _add_webhooks(
        cluster,
        name,
        lambda path: {"service": reference | {"path": path}},
        f"validator.{name}.kubeflow.org",
    )
    flags = [
        f"--webhook-server-port={port}",
        f"--health-probe-bind-address=:{port + 1}",
        "--metrics-bind-address=0",
    ]
    _run(cluster, name, *flags)
    files = wait_until(
        lambda: kube.get("secrets", f"{name}-webhook-cert").get("data"), "its certificate"
    )
    folder = _root_of(cluster, name) / _CERTIFICATES
    folder.mkdir(parents=True)
    for file in ("tls.key", "tls.crt"):
        (folder / file).write_bytes(base64.b64decode(files[file]))


def _start_configured(cluster, name, version, settings):
    root, port = _root_of(cluster, name), _PORTS[name]
    for folder in (_CERTIFICATES, f"etc/{name}/metrics/certs"):
        (root / folder).mkdir(parents=True)
        for suffix in ("crt", "key"):
            shutil.copy(cluster.pki / f"server.{suffix}", root / folder / f"tls.{suffix}")
    configuration = {
        "apiVersion": version,
        "kind": "Configuration",
        "health": {"healthProbeBindAddress": f":{port + 1}"},
        "metrics": {"bindAddress": "0"},
        "webhook": {"port": port},
        "leaderElection": {"leaderElect": False},
        "internalCertManagement": {"enable": False},
    }
    (root / "config.json").write_text(json.dumps(configuration | settings))
    authority = base64.b64encode((cluster.pki / "ca.crt").read_bytes()).decode()
    _add_webhooks(
        cluster,
        name,
        lambda path: {"url": f"https://127.0.0.1:{port}{path}", "caBundle": authority},
        name,
    )
    _run(cluster, name, "--config=/config.json")
