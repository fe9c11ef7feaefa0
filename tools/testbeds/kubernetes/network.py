"""The links between nodes. There is no default route, so no packet can leave.

Each node has a bridge for its pods. The first routes between the others, each
of which has a link to it.
"""

from pathlib import Path

from testbeds.kubernetes.state import FIRST_NODE, NETWORK, Node
from testbeds.processes import run


def namespace_of(node: Node) -> str:
    """For a node other than the first, and as the first sees it."""
    return f"/run/netns/{node.name}"


def _link(node: Node) -> tuple[str, str, str]:
    """Its name at the first node, and the addresses of that end and the other."""
    return f"to-{node.number}", f"10.243.{node.number}.1", f"10.243.{node.number}.2"


def _create_bridge(ip: list[str], node: Node) -> None:
    run(*ip, "link", "set", "lo", "up")
    # Without a fixed address, a bridge takes that of a pod that comes and goes.
    run(
        *ip, "link", "add", "cni0", "address", f"02:00:0a:f4:{node.number:02x}:01", "type", "bridge"
    )
    run(*ip, "address", "add", f"{node.ip}/24", "dev", "cni0")
    run(*ip, "link", "set", "cni0", "up")


def create(nodes: list[Node]) -> None:
    """Runs on the first node."""
    _create_bridge(["ip"], FIRST_NODE)
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    # A node that is cut off is silent. Without this, its peers would be told that it is gone.
    run("ip", "route", "add", "blackhole", NETWORK)
    for node in nodes[1:]:
        name, near, far = _link(node)
        there = ["ip", "-netns", node.name]
        run("ip", "netns", "add", node.name)
        run("ip", "link", "add", name, "type", "veth", "peer", "name", "eth0", "netns", node.name)
        run("ip", "address", "add", f"{near}/30", "dev", name)
        _create_bridge(there, node)
        run(*there, "address", "add", f"{far}/30", "dev", "eth0")
        run(*there, "link", "set", "eth0", "up")
        connect(node, [])
        run(*there, "route", "add", NETWORK, "via", near, "src", node.ip)


def connect(node: Node, enter_first: list[str]) -> None:
    name, _, far = _link(node)
    run(*enter_first, "ip", "link", "set", name, "up")
    run(*enter_first, "ip", "route", "replace", node.subnet, "via", far, "src", FIRST_NODE.ip)


def cut_off(node: Node, enter_first: list[str]) -> None:
    run(*enter_first, "ip", "link", "set", _link(node)[0], "down")
