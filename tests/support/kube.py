"""A small client of the Kubernetes API, for the test cluster's kubeconfig."""

import contextlib
import http.client
import json
import ssl
import urllib.parse
from pathlib import Path

_GROUPS = {
    "jobs": "batch/v1",
    "tfjobs": "kubeflow.org/v1",
    "pytorchjobs": "kubeflow.org/v1",
    "xgboostjobs": "kubeflow.org/v1",
    "jaxjobs": "kubeflow.org/v1",
    "jobsets": "jobset.x-k8s.io/v1alpha2",
    "clusterqueues": "kueue.x-k8s.io/v1beta2",
    "localqueues": "kueue.x-k8s.io/v1beta2",
    "resourceflavors": "kueue.x-k8s.io/v1beta2",
    "workloadpriorityclasses": "kueue.x-k8s.io/v1beta2",
    "workloads": "kueue.x-k8s.io/v1beta2",
    "mutatingwebhookconfigurations": "admissionregistration.k8s.io/v1",
    "priorityclasses": "scheduling.k8s.io/v1",
    "roles": "rbac.authorization.k8s.io/v1",
    "rolebindings": "rbac.authorization.k8s.io/v1",
    "clusterroles": "rbac.authorization.k8s.io/v1",
    "clusterrolebindings": "rbac.authorization.k8s.io/v1",
    "validatingadmissionpolicies": "admissionregistration.k8s.io/v1",
    "validatingadmissionpolicybindings": "admissionregistration.k8s.io/v1",
    "validatingwebhookconfigurations": "admissionregistration.k8s.io/v1",
}


class ApiError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message


@contextlib.contextmanager
def ignoring(*codes):
    try:
        yield
    except ApiError as error:
        if error.code not in codes:
            raise


class Kube:
    """Acts in one namespace, or with none on the whole cluster.

    `plural` is a resource, as in "pods". `name` may end in a subresource, as in "a/status".
    Other keyword arguments go into the query.
    """

    def __init__(self, kubeconfig, namespace=None):
        self.kubeconfig = Path(kubeconfig)
        self.namespace = namespace
        config = json.loads(self.kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        self._address = cluster["server"].removeprefix("https://")
        self._tls = ssl.create_default_context(cafile=cluster["certificate-authority"])
        self._token = config["users"][0]["user"]["token"]

    def within(self, namespace):
        return Kube(self.kubeconfig, namespace)

    def get(self, plural, name):
        return self._json("GET", plural, name)

    def list(self, plural, selector="", **query):
        return self._json("GET", plural, labelSelector=selector, **query)["items"]

    def create(self, plural, body, name=None, **query):
        return self._json("POST", plural, name, body, **query)

    def replace(self, plural, name, body):
        return self._json("PUT", plural, name, body)

    def patch(self, plural, name, body):
        """A JSON merge patch."""
        return self._json("PATCH", plural, name, body)

    def delete(self, plural, name, **options):
        return self._json("DELETE", plural, name, {"propagationPolicy": "Background", **options})

    def watch(self, plural, selector=""):
        """Yields every object, then each one that changes, until the server ends the watch."""
        # A watch with no version waits for the server's cache to reach etcd's latest revision.
        # With Debian's etcd, which reports no progress, a quiet resource's cache never does.
        listed = self._json("GET", plural, labelSelector=selector)
        yield from listed["items"]
        version = listed["metadata"]["resourceVersion"]
        query = {"watch": 1, "labelSelector": selector, "resourceVersion": version}
        with self._request("GET", plural, None, None, query) as response:
            for line in response:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    return
                yield event["object"]

    def _json(self, method, plural, name=None, body=None, **query):
        with self._request(method, plural, name, body, query) as response:
            return json.load(response)

    @contextlib.contextmanager
    def _request(self, method, plural, name, body, query):
        path = f"/apis/{_GROUPS[plural]}" if plural in _GROUPS else "/api/v1"
        path += f"/namespaces/{self.namespace}" if self.namespace else ""
        path += f"/{plural}/{name}" if name else f"/{plural}"
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": f"application/{'merge-patch+' if method == 'PATCH' else ''}json",
        }
        timeout = None if "watch" in query else 120
        connection = http.client.HTTPSConnection(self._address, context=self._tls, timeout=timeout)
        with contextlib.closing(connection):
            content = None if body is None else json.dumps(body)
            connection.request(method, f"{path}?{urllib.parse.urlencode(query)}", content, headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise ApiError(response.status, response.read().decode())
            yield response
