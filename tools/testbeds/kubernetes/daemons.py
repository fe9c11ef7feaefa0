"""The command line, and any configuration file, of each daemon."""

import json
import resource
from pathlib import Path

from testbeds.kubernetes import images, programs
from testbeds.kubernetes.state import CONTAINERD_SOCKET, FIRST_NODE, NETWORK, Node, State

_ETCD = "http://127.0.0.1:2379"

# Only those that jobs and the chart meet: the others cost start-up time and idle CPU.
_CONTROLLERS = (
    "clusterrole-aggregation",
    "deployment",
    "disruption",
    "endpointslice",
    "garbagecollector",
    "job",
    "namespace",
    "nodelifecycle",
    "persistentvolume-binder",
    "podgc",
    "pvc-protection",
    "replicaset",
    "resourcequota",
    "root-ca-cert-publisher",
    "serviceaccount",
    "serviceaccount-token",
    "statefulset",
    "taint-eviction-controller",
    "ttl-after-finished",
)


def _write(path: Path, content: str | dict[str, object]) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)


def _patience(state: State) -> int:
    """The seconds for which a node may be silent. By default, a busy machine is no lost node."""
    return int(state.read().get("node_patience") or 600)


def etcd(state: State) -> list[str]:
    return [
        "etcd",
        f"--data-dir={state.scratch}/etcd",
        f"--listen-client-urls={_ETCD}",
        f"--advertise-client-urls={_ETCD}",
        "--listen-peer-urls=http://127.0.0.1:2380",
    ]


def api_server(state: State) -> list[str]:
    pki = state.pki
    return [
        "kube-apiserver",
        f"--etcd-servers={_ETCD}",
        "--bind-address=0.0.0.0",
        f"--advertise-address={FIRST_NODE.ip}",
        f"--secure-port={state.read()['port']}",
        f"--tls-cert-file={pki}/server.crt",
        f"--tls-private-key-file={pki}/server.key",
        f"--client-ca-file={pki}/ca.crt",
        f"--token-auth-file={pki}/tokens.csv",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.96.0.0/24",
        "--service-account-issuer=https://kubernetes.default.svc",
        f"--service-account-key-file={pki}/sa.key",
        f"--service-account-signing-key-file={pki}/sa.key",
        "--kubelet-preferred-address-types=InternalIP",
        f"--kubelet-certificate-authority={pki}/ca.crt",
        f"--kubelet-client-certificate={pki}/admin.crt",
        f"--kubelet-client-key={pki}/admin.key",
        f"--default-unreachable-toleration-seconds={_patience(state) // 2}",
    ]


def controller_manager(state: State) -> list[str]:
    return [
        "kube-controller-manager",
        f"--kubeconfig={state.kubeconfig}",
        "--leader-elect=false",
        "--secure-port=0",
        f"--controllers={','.join(_CONTROLLERS)}",
        f"--service-account-private-key-file={state.pki}/sa.key",
        f"--root-ca-file={state.pki}/ca.crt",
        f"--flex-volume-plugin-dir={state.scratch}/volume-plugins",
        "--kube-api-qps=200",
        "--kube-api-burst=400",
        f"--node-monitor-grace-period={_patience(state)}s",
    ]


def scheduler(state: State) -> list[str]:
    return [
        "kube-scheduler",
        f"--kubeconfig={state.kubeconfig}",
        "--leader-elect=false",
        "--secure-port=0",
    ]


def containerd(state: State, node: Node) -> list[str]:
    bridge = {
        "type": "bridge",
        "bridge": "cni0",
        "isGateway": True,
        "ipMasq": False,
        "ipam": {
            "type": "host-local",
            "ranges": [[{"subnet": node.subnet}]],
            "routes": [{"dst": NETWORK}],
        },
    }
    network = _write(
        state.scratch_of(node) / "cni/test.conflist",
        {"cniVersion": "1.0.0", "name": "test", "plugins": [bridge]},
    )
    config = f"""
        version = 2
        root = "/var/lib/containerd"
        state = "/run/containerd"
        # It writes to /opt.
        disabled_plugins = ["io.containerd.internal.v1.opt"]
        [grpc]
        address = "{CONTAINERD_SOCKET}"
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{images.PAUSE}"
        disable_apparmor = true
        # Lowering an OOM score takes CAP_SYS_RESOURCE, which root may lack.
        restrict_oom_score_adj = true
        [plugins."io.containerd.grpc.v1.cri".cni]
        bin_dir = {_quoted(programs.CNI_PLUGINS)}
        conf_dir = {_quoted(network.parent)}
        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
        runtime_type = "io.containerd.runc.v2"
        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
        BinaryName = {_quoted(Path(__file__).with_name("draining-runc"))}
    """
    return ["containerd", f"--config={_write(state.scratch_of(node) / 'cri.toml', config)}"]


def kubelet(state: State, node: Node) -> list[str]:
    config: dict[str, object] = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{CONTAINERD_SOCKET}",
        "tlsCertFile": f"{state.pki}/server.crt",
        "tlsPrivateKeyFile": f"{state.pki}/server.key",
        "authentication": {"x509": {"clientCAFile": f"{state.pki}/ca.crt"}},
        "volumePluginDir": f"{state.scratch}/volume-plugins",
        "cgroupDriver": "cgroupfs",
        "failCgroupV1": False,
        "failSwapOn": False,
        # A kernel setting that it dislikes is then an error, not a write.
        "protectKernelDefaults": True,
        "oomScoreAdj": 0,
        "maxOpenFiles": resource.getrlimit(resource.RLIMIT_NOFILE)[1],
        "makeIPTablesUtilChains": False,
        "resolvConf": "",
        "clusterDNS": [FIRST_NODE.ip],
        "clusterDomain": "cluster.local",
        # An image that it removed could not be pulled again.
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "100Mi"},
        "serializeImagePulls": False,
        # It is renewed four times in that time.
        "nodeLeaseDurationSeconds": min(40, _patience(state) // 2),
    }
    return [
        "kubelet",
        f"--config={_write(state.scratch_of(node) / 'kubelet.json', config)}",
        f"--kubeconfig={state.pki}/kubelet.conf",
        f"--node-ip={node.ip}",
    ]


def coredns(state: State) -> list[str]:
    config = f"""
        .:53 {{
            bind {FIRST_NODE.ip}
            kubernetes cluster.local in-addr.arpa {{
                kubeconfig "{state.kubeconfig}" test
                ttl 1
            }}
        }}
    """
    return ["coredns", f"-conf={_write(state.scratch / 'Corefile', config)}"]
