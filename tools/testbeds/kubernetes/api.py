"""The little of the Kubernetes API that starting a cluster takes."""

import json
import ssl
import urllib.request

from testbeds.kubernetes.state import NODE_NAME, State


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
    node = json.loads(get(state, f"/api/v1/nodes/{NODE_NAME}") or "null")
    if node is None or node["spec"].get("taints"):
        return False
    return get(state, "/api/v1/namespaces/default/serviceaccounts/default") is not None
