"""The operator's validating webhooks."""

import base64
import http.server
import json
import re
import ssl
import threading

from support.kubeflow.kinds import KINDS, replica_specs


def _layout_faults(kind, specs):
    if kind.name == "TFJob":
        if "Chief" in specs and "Master" in specs:
            yield "must not have more than 1 Chief or Master role"
        return
    known = {"Worker"} if kind.name == "JAXJob" else {"Master", "Worker"}
    for unknown in sorted(specs.keys() - known):
        yield f'Unsupported value: "{unknown}": supported values: {sorted(known)}'
    if "Master" in specs and specs["Master"].get("replicas") != 1:
        yield "Master.replicas: must be 1"
    if kind.name == "XGBoostJob" and "Master" not in specs:
        yield "Master: must be present"
    if kind.name == "PyTorchJob" and specs.get("Worker", {}).get("replicas", 1) < 1:
        yield "Worker.replicas: must be at least 1"


def _unmodelled(kind, job):
    """What the operator takes, but this stand-in would get wrong."""
    for name, spec in replica_specs(job).items():
        if spec.get("restartPolicy", kind.default_restart_policy) != "Never":
            yield f"{name}.restartPolicy other than Never"
        if spec.get("replicas") == 0:
            yield f"{name}.replicas of 0, for which the operator makes pods without end"
    policy = job["spec"].get("runPolicy", {})
    yield from sorted(policy.keys() & {"activeDeadlineSeconds", "ttlSecondsAfterFinished"})
    yield from (name for name in ("elasticPolicy", "enableDynamicWorker") if job["spec"].get(name))


def faults(job):
    """Why the job is refused."""
    kind = KINDS[job["kind"]]
    if not re.fullmatch(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?", job["metadata"]["name"]):
        yield "metadata.name: must be a DNS-1035 label"
    for name, spec in replica_specs(job).items():
        containers = spec.get("template", {}).get("spec", {}).get("containers", [])
        if not any(each["name"] == kind.container for each in containers):
            yield f"{name}: must have at least one container with name {kind.container}"
        if not all(each.get("image") for each in containers):
            yield f"{name}: every container must have an image"
    yield from _layout_faults(kind, replica_specs(job))
    yield from (f"the stand-in does not model {each}" for each in _unmodelled(kind, job))


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        found = list(faults(request["object"]))
        review["response"] = {"uid": request["uid"], "allowed": not found}
        if found:
            review["response"]["status"] = {"code": 403, "message": "; ".join(found)}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def serve(kube):
    """Serves from a thread, on the node's loopback, and tells the API server so."""
    pki = kube.kubeconfig.with_name("pki")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pki / "server.crt", pki / "server.key")
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.socket.listen(128)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    client = {
        "url": f"https://127.0.0.1:{server.server_port}/",
        "caBundle": base64.b64encode((pki / "ca.crt").read_bytes()).decode(),
    }
    webhooks = [
        {
            "name": f"validator.{kind.name.lower()}.training-operator.kubeflow.org",
            "admissionReviewVersions": ["v1"],
            "clientConfig": client,
            "failurePolicy": "Fail",
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "rules": [
                {
                    "apiGroups": ["kubeflow.org"],
                    "apiVersions": ["v1"],
                    "operations": ["CREATE", "UPDATE"],
                    "resources": [kind.plural],
                }
            ],
        }
        for kind in KINDS.values()
    ]
    configuration = {"metadata": {"name": "kubeflow-stand-in"}, "webhooks": webhooks}
    kube.create("validatingwebhookconfigurations", configuration)
