"""The chart, installed by Helm on the test cluster."""

import contextlib
import json
import re
import shutil
import ssl
import subprocess

import grpc
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from support.api import pb
from support.client import Client, phases, refused
from support.cluster import BUSYBOX, HOST_IMAGE, host_files
from support.helm import CHART, NODE_IP, SERVICES, Release, helm, objects_of
from support.history import reasons
from support.identity import Provider, token_of, tokens_file
from support.paths import ROOT
from support.postgres import PASSWORD, Postgres
from support.prometheus import Prometheus
from support.rest import Rest
from support.specs import job
from support.waiting import wait_until

COUNT = 'n=0; until [ -e /tmp/go ]; do echo $((n += 1)); sleep 0.1; done; echo "counted to $n"'


@pytest.fixture
def release(cluster, tmp_path):
    with contextlib.closing(Release(cluster, tmp_path)) as new:
        yield new


@pytest.fixture
def database(release):
    """The values for a PostgreSQL that pods reach through the node."""
    with contextlib.closing(Postgres()) as postgres:
        relay = (f"TCP-LISTEN:5432,bind={NODE_IP},fork,nodelay", f"UNIX-CONNECT:{postgres.socket}")
        release.cluster.start_on_node("postgres-relay", "socat", *relay)
        release.add_secret("postgres", password=PASSWORD)
        url = postgres.url(postgres.new_database(), NODE_IP, password=None)
        yield {"url": url, "passwordSecret": {"name": "postgres"}}


@pytest.fixture
def certificates(release):
    return release.issue_certificate()


@pytest.fixture
def provider(release, certificates):
    """Its keys are also at https://NODE_IP:8443/keys."""
    with contextlib.closing(Provider()) as new:
        new.add_key("key", ec.generate_private_key(ec.SECP256R1()), "ES256")
        site = release.directory / "provider"
        site.mkdir()
        (site / "keys").write_text(new.jwks)
        server = ["openssl", "s_server", "-WWW", "-accept", f"{NODE_IP}:8443"]
        server += ["-cert", certificates / "tls.crt", "-key", certificates / "tls.key"]
        release.cluster.start_on_node("provider", "env", "--chdir", site, *server)
        yield new


def job_for(release, cmd):
    return job(cmd, meta={"namespace": release.jobs.namespace}) | {
        "environment": {"image": BUSYBOX}
    }


def uids(pods):
    return {pod["metadata"]["uid"] for pod in pods}


def finish_counting(release, pod):
    name = pod["metadata"]["name"]
    release.cluster.kubectl(
        "--namespace", release.jobs.namespace, "exec", name, "--", "touch", "/tmp/go"
    )


def assert_counted(lines):
    *numbers, last = lines
    assert numbers == [str(number + 1) for number in range(len(numbers))]
    assert last == f"counted to {len(numbers)}"


def may(release, service, verb, resource, namespace):
    user = f"system:serviceaccount:{release.namespace}:slipway-{service}"
    question = ("auth", "can-i", verb, resource, f"--namespace={namespace}", f"--as={user}")
    answer = subprocess.run(release.cluster.command("kubectl", *question), capture_output=True)
    return {b"yes\n": True, b"no\n": False}[answer.stdout]


def test_a_job_and_its_log_outlast_an_upgrade_a_bad_one_and_a_rollback(release):
    release.apply()
    token, old_pods = release.service_token, release.pods()
    with contextlib.closing(Client(release.forward, token)) as client:
        earlier = client.run(job_for(release, "echo from before")).id
        counter = client.create(job_for(release, COUNT)).id
        client.wait(counter, pb.PHASE_RUNNING)
        client.wait_for_log(counter, "3")
    [job_pod] = release.jobs.list("pods", f"slipway.io/experiment={counter}")

    upgrade = {"image": {"tag": "2"}}
    release.apply(upgrade)
    assert not uids(release.pods()) & uids(old_pods)
    release.apply(upgrade, {"submitter": {"config": {"noSuchSetting": 1}}}, wait=False)
    wait_until(lambda: "noSuchSetting" in str(release.pods("submitter")), release.report)
    # The job ends with no submitter there to see it.
    finish_counting(release, job_pod)
    release.helm("rollback", "slipway", "2", "--wait", "--timeout=4m")

    with contextlib.closing(Client(release.forward, token)) as client:
        done = client.wait(counter, pb.PHASE_SUCCEEDED)
        assert reasons(done) == ["UNSPECIFIED"]
        assert done.status.attempts[0].replicas[0].pod == job_pod["metadata"]["name"]
        assert phases(client.events(counter)) == ["PENDING", "RUNNING", "SUCCEEDED"]
        assert_counted(client.logs(counter))
        assert client.logs(earlier) == ["from before"]
    rest = Rest(release.forward("gateway"), token)
    wait_until(lambda: rest.send("GET", "/readyz").status == 200, release.report)
    by_name = {"Host": f"slipway-gateway.{release.namespace}.svc:8080"}
    assert rest.call("GET", f"/v1/experiments/{counter}", headers=by_name)["id"] == counter

    jobs, own = release.jobs.namespace, release.namespace
    assert may(release, "submitter", "create", "jobs", jobs)
    assert not may(release, "submitter", "create", "jobs", own)
    assert not may(release, "submitter", "get", "secrets", jobs)
    assert not may(release, "experiment", "create", "jobs", jobs)


@pytest.mark.xdist_group("training")
def test_the_packaged_chart_trains_the_pytorch_example(release, tmp_path):
    folder = shutil.copytree(ROOT / "examples/pytorch-digits", tmp_path / "example")
    volumes, mounts = host_files(folder)
    main = {"name": "main", "volumeMounts": mounts, "workingDir": str(folder)}
    patch = {"spec": {"volumes": volumes, "containers": [main]}}
    helm(tmp_path, "package", CHART, "--destination", tmp_path).check_returncode()
    [archive] = tmp_path.glob("slipway-*.tgz")
    release.apply({"submitter": {"config": {"podPatch": patch}}}, chart=archive)
    overrides = [f"environment.image={HOST_IMAGE}", f"meta.namespace={release.jobs.namespace}"]

    with contextlib.closing(Client(release.forward, release.service_token)) as client:
        created = client.create((folder / "experiment.yaml").read_text(), overrides=overrides)
        done = client.wait(created.id, timeout=600)
        log = "\n".join(client.logs(created.id))

    assert done.status.phase == pb.PHASE_SUCCEEDED, f"{done.status.message}\n{log}"
    [accuracy] = re.findall(r"test accuracy: ([\d.]+)", log)
    assert float(accuracy) > 0.9


def scrape_configs(release, monitor, certificates):
    """What the Prometheus operator would make of the ServiceMonitor, for the pods of just now."""
    [endpoint] = monitor["spec"]["endpoints"]
    selector = ",".join(map("=".join, monitor["spec"]["selector"]["matchLabels"].items()))
    [service] = release.kube.list("services", selector)
    [port] = [each["port"] for each in service["spec"]["ports"] if each["name"] == endpoint["port"]]
    targets = []
    for pod in release.pods():
        labels = pod["metadata"]["labels"]
        assert service["spec"]["selector"].items() <= labels.items()
        meta = {
            "__meta_kubernetes_pod_label_" + re.sub(r"\W", "_", name): value
            for name, value in labels.items()
        }
        targets.append({"targets": [f"{pod['status']['podIP']}:{port}"], "labels": meta})
    [relabeling] = endpoint["relabelings"]
    renamed = {re.sub("(?=[A-Z])", "_", key).lower(): value for key, value in relabeling.items()}
    tls = endpoint["tlsConfig"]
    assert tls["ca"]["secret"]["name"] == "tls"
    ca_file = certificates / tls["ca"]["secret"]["key"]
    config = {
        "job_name": "monitor",
        "scheme": endpoint["scheme"],
        "tls_config": {"ca_file": str(ca_file), "server_name": tls["serverName"]},
        "static_configs": targets,
        "relabel_configs": [renamed],
    }
    return [config]


def test_teams_share_replicas_on_postgresql_over_mutual_tls(
    release, database, certificates, provider
):
    jobs = release.jobs.namespace
    users = tokens_file({"ana": {jobs: "submitter"}, "eve": {"elsewhere": "admin"}})
    oidc = {"issuer": Provider.ISSUER, "audience": Provider.AUDIENCE, "groupsClaim": "teams"}
    oidc |= {"jwks": f"https://{NODE_IP}:8443/keys", "caSecret": "tls"}
    values = {
        "database": database,
        "experiment": {"replicas": 2},
        "tls": {"secret": "tls", "mutual": True},
        "auth": {
            "tokens": [{**each, "expires": "2999-01-01"} for each in json.loads(users)["tokens"]],
            "bindings": [{"group": "lab", "roles": {jobs: "viewer"}}],
            "oidc": oidc,
        },
        "limits": {"namespaces": {jobs: {"maxRunning": 1}}},
    }
    release.apply(values)
    monitored = release.render(values, {"monitoring": {"serviceMonitor": True}})
    [monitor] = objects_of(monitored)["ServiceMonitor"].values()
    credentials = grpc.ssl_channel_credentials((certificates / "ca.crt").read_bytes())

    with contextlib.ExitStack() as stack:
        scrapes = scrape_configs(release, monitor, certificates)
        prometheus = Prometheus(release.directory, scrapes, release.cluster.command("exec"))
        stack.callback(prometheus.close)
        prometheus.wait_for_jobs(
            {f"slipway-{each}": 2 if each == "experiment" else 1 for each in SERVICES}
        )
        [leader] = wait_until(lambda: prometheus.query("slipway_leader == 1"), release.report)
        names = {
            leader["metric"]["instance"] == f"{pod['status']['podIP']}:9464": pod["metadata"][
                "name"
            ]
            for pod in release.pods("experiment")
        }
        addresses = {"experiment": release.forward("experiment", names[False])}
        addresses |= {service: release.forward(service) for service in ("watcher", "submitter")}
        ana = Client(addresses.get, token_of("ana"), credentials)
        stack.callback(ana.close)
        counter = ana.create(job_for(release, COUNT)).id
        queued = ana.create(job_for(release, "echo second")).id
        ana.wait(counter, pb.PHASE_RUNNING)
        ana.wait_for(queued, lambda status: "maxRunning" in status.message)

        release.kube.delete("pods", names[True])
        finish_counting(release, *release.jobs.list("pods", f"slipway.io/experiment={counter}"))

        ana.wait(queued, pb.PHASE_SUCCEEDED)
        assert phases(ana.events(counter)) == ["PENDING", "RUNNING", "SUCCEEDED"]
        assert_counted(ana.logs(counter))
        submitter = pb.TargetSourceServiceStub(ana.channel("submitter"))
        with refused("UNAUTHENTICATED"):
            ana.call(submitter.DescribeTarget, pb.DescribeTargetRequest())

    gateway = release.forward("gateway")
    tls = ssl.create_default_context(cafile=certificates / "ca.crt")
    viewer = Rest(gateway, provider.sign("key", sub="bo", teams=["lab"]), tls)
    path = f"/v1/experiments/{queued}"
    wait_until(lambda: viewer.send("GET", path).status == 200, release.report)
    assert viewer.send("DELETE", path).status == 403
    assert Rest(gateway, token_of("eve"), tls).send("GET", path).status == 404
    assert Rest(gateway, None, tls).send("GET", path).status == 401


def test_the_api_server_accepts_what_this_cluster_cannot_run(cluster, tmp_path):
    namespace = cluster.new_namespace().namespace
    values = {
        "image": {"repository": "localhost/none", "pullSecrets": ["registry"]},
        "jobs": {"backend": "kubeflow", "namespaces": ["*"], "gitCredentials": True},
        "gateway": {"replicas": 2, "service": {"type": "LoadBalancer"}},
        "ingress": {"host": "slipway.example", "className": "some", "tlsSecret": "site"},
        "networkPolicy": {"clients": [{"podSelector": {}}], "scrapers": [{"podSelector": {}}]},
        "monitoring": {"dashboard": True},
    }
    flags = [f"--namespace={namespace}", "--kube-version=1.34.0"]
    done = helm(tmp_path, "template", "ml", CHART, *flags, values=[values])
    objects = objects_of(done)

    made = cluster.kubectl("create", "--dry-run=server", "--filename=-", stdin=done.stdout)

    assert {"Ingress", "PodDisruptionBudget", "ClusterRole", "NetworkPolicy"} <= set(objects)
    assert made.count("created (server dry run)") == sum(map(len, objects.values()))
