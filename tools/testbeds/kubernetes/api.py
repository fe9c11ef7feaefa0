"""The little of the Kubernetes API that starting a cluster takes."""

import json
import ssl
import urllib.request

from testbeds.kubernetes.state import State


def get(state: State, path: str) -> bytes | None:
    """The body of a 200 answer, or None for any other outcome."""
    config = json.loads(state.kubeconfig.read_text())
    request = urllib.request.Request(
        config["clusters"][0]["cluster"]["server"] + path,
        headers={"Authorization": f"Bearer {config['users'][0]['user']['token']}"},
    )
    context = ssl.create_default_context(cafile=state.pki / "ca.crt")
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )
    try:
        with opener.open(request, timeout=10) as response:
            return bytes(response.read())
    except OSError:
        return None


def is_ready(state: State) -> bool:
    return get(state, "/readyz") is not None


def takes_pods(state: State) -> bool:
    nodes = json.loads(get(state, "/api/v1/nodes") or "{}").get("items", [])
    if len(nodes) < len(state.nodes()) or any(node["spec"].get("taints") for node in nodes):
        return False
    return get(state, "/api/v1/namespaces/default/serviceaccounts/default") is not None


def serves_crds(state: State) -> bool:
    """Unlike `kubectl wait`, it can wait for one that has no conditions yet."""
    listed = json.loads(
        get(state, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions") or "{}"
    )
    conditions = [crd["status"].get("conditions") or [] for crd in listed.get("items", [])]
    holding = [{each["type"] for each in own if each["status"] == "True"} for own in conditions]
    return bool(holding) and all("Established" in own for own in holding)
