"""The Helm chart, rendered or installed on the test cluster."""

import base64
import contextlib
import json
import os
import re
import subprocess

import yaml

from support.paths import BIN, ROOT, conda_program
from support.waiting import wait_until

CHART = ROOT / "deploy/helm/slipway"
SERVICES = ("experiment", "validator", "submitter", "watcher", "gateway")
PORTS = dict(zip(SERVICES, (50051, 50052, 50053, 50054, 8080), strict=True))
NODE_IP = "10.244.0.1"


def helm(home, *arguments, values=(), kubeconfig=os.devnull):
    """Runs Helm with its own files in `home`. Later dicts of `values` win."""
    command = [conda_program("deploy", "helm"), *arguments, "--kubeconfig", kubeconfig]
    for number, each in enumerate(values):
        path = home / f"values-{number}.json"
        path.write_text(json.dumps(each))
        command += ["--values", path]
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    return subprocess.run(command, env=env, capture_output=True, text=True)


def objects_of(done):
    """What `helm template` or `helm get manifest` printed, by kind and then name."""
    assert done.returncode == 0, done.stderr
    found = {}
    for each in filter(None, yaml.safe_load_all(done.stdout)):
        found.setdefault(each["kind"], {})[each["metadata"]["name"]] = each
    return found


class Release:
    """The release "slipway". `kube` acts in its namespace, and `jobs` in that of its jobs.

    Its image, with the tags 1 and 2, holds the programs of build/bin, unless SLIPWAY_IMAGE_ARCHIVE
    names the `docker save` of another.
    """

    def __init__(self, cluster, directory):
        self.cluster = cluster
        self.directory = directory
        self.kube = cluster.new_namespace({"pod-security.kubernetes.io/enforce": "restricted"})
        self.namespace = self.kube.namespace
        self.jobs = cluster.new_namespace()
        self._forwards = []
        self._add_image([f"localhost/{self.namespace}:{tag}" for tag in (1, 2)])
        for number in range(2):
            self._add_volume(f"{self.namespace}-{number}")

    def helm(self, *arguments, values=()):
        done = helm(
            self.directory,
            *arguments,
            f"--namespace={self.namespace}",
            values=values,
            kubeconfig=self.cluster.kubeconfig,
        )
        assert done.returncode == 0, f"{done.stderr}\n{self.report()}"
        return done

    def apply(self, *values, wait=True, chart=CHART):
        """Installs or upgrades."""
        flags = ["--wait", "--timeout=4m"] if wait else []
        self.helm("upgrade", "--install", "slipway", chart, *flags, values=[self._base(), *values])

    def render(self, *values):
        return self.helm("template", "slipway", CHART, values=[self._base(), *values])

    def kubectl(self, *arguments):
        return self.cluster.kubectl("--namespace", self.namespace, *arguments)

    def pods(self, service=None):
        """Those that are not being deleted."""
        pods = self.kube.list("pods", f"app.kubernetes.io/component={service}" if service else "")
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def add_secret(self, name, **files):
        data = {key: base64.b64encode(text.encode()).decode() for key, text in files.items()}
        self.kube.create("secrets", {"metadata": {"name": name}, "data": data})

    @property
    def service_token(self):
        data = self.kube.get("secrets", "slipway-service-token")["data"]
        return base64.b64decode(data["token"]).decode()

    def forward(self, service, pod=None):
        """A loopback address that leads to a pod of the service, for as long as the pod lives."""
        pod = pod or self.pods(service)[0]["metadata"]["name"]
        log = self.directory / f"forward-{len(self._forwards)}.log"
        words = ("--namespace", self.namespace, "port-forward", pod, f":{PORTS[service]}")
        with log.open("w") as output:
            command = self.cluster.command("kubectl", *words)
            self._forwards.append(subprocess.Popen(command, stdout=output, stderr=output))
        found = wait_until(lambda: re.search(r"127\.0\.0\.1:\d+", log.read_text()), log.read_text)
        return found[0]

    def issue_certificate(self):
        """Makes the Secret `tls`, and the same files in the folder that it returns."""
        folder = self.directory / "tls"
        folder.mkdir()
        names = [f"DNS:slipway-{service}.{self.namespace}.svc" for service in SERVICES]
        names += ["IP:127.0.0.1", f"IP:{NODE_IP}"]
        leaf = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:false"]
        leaf += ["-addext", f"subjectAltName={','.join(names)}"]
        for stem, flags in {"ca": [], "tls": leaf}.items():
            command = ["openssl", "req", "-x509", "-noenc", "-subj", f"/CN={stem}", *flags]
            command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
            command += ["-keyout", f"{stem}.key", "-out", f"{stem}.crt"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        files = ("ca.crt", "tls.crt", "tls.key")
        self.add_secret("tls", **{name: (folder / name).read_text() for name in files})
        return folder

    def report(self):
        parts = [self.kubectl("get", "pods,pvc,events")]
        for pod in self.pods():
            with contextlib.suppress(AssertionError):
                parts.append(self.kubectl("logs", "--tail=20", "--prefix", pod["metadata"]["name"]))
        return "\n".join(parts)

    def close(self):
        for process in self._forwards:
            process.terminate()
            process.wait()
        for namespace in (self.namespace, self.jobs.namespace):
            self.cluster.kube.delete("namespaces", namespace)

    def _base(self):
        # Other tests need the node's CPUs.
        values = {service: {"resources": {"requests": {"cpu": 0}}} for service in SERVICES}
        for service in ("experiment", "submitter"):
            values[service]["persistence"] = {"storageClass": self.namespace, "size": "1Gi"}
        # With no kube-proxy, the address that pods are given for the API server leads nowhere.
        port = json.loads((self.cluster.directory / "cluster.json").read_text())["port"]
        values["submitter"]["env"] = [
            {"name": "KUBERNETES_SERVICE_HOST", "value": NODE_IP},
            {"name": "KUBERNETES_SERVICE_PORT", "value": str(port)},
        ]
        return values | {
            "image": {"repository": f"localhost/{self.namespace}", "tag": "1"},
            "jobs": {"namespaces": [self.jobs.namespace]},
            "headlessServices": True,
        }

    def _add_image(self, names):
        source = [BIN / f"slipway-{service}" for service in SERVICES]
        if archive := os.environ.get("SLIPWAY_IMAGE_ARCHIVE"):
            source = ["--archive", archive]
        self.cluster.run("add-image", *(f"--name={name}" for name in names), *source)

    def _add_volume(self, name):
        path = self.directory / name
        path.mkdir()
        any_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
        spec = {
            "storageClassName": self.namespace,
            "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteOnce"],
            "local": {"path": str(path)},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [any_node]}},
        }
        self.cluster.kube.create("persistentvolumes", {"metadata": {"name": name}, "spec": spec})
