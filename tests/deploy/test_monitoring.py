"""The metrics, the alert rules and the dashboard, against a real Prometheus."""

import contextlib
import json
import re
import socket

import yaml

from support.api import pb
from support.client import refused
from support.paths import ROOT
from support.prometheus import ALERTS, Prometheus, promtool
from support.rest import Rest, start_gateway
from support.specs import job
from support.waiting import wait_until

ALERT_TESTS = ALERTS.with_name("alerts_test.yaml")
RULES = [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
PANELS = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
PANEL_QUERIES = [
    target["expr"].replace("$namespace", ".*").replace("$__rate_interval", "5m")
    for panel in PANELS
    for target in panel.get("targets", [])
]


def selectors_of(query):
    """Each metric that a query names, with the labels that it selects by."""
    bare = re.sub(r'"[^"]*"|\[\w+\]|\b(by|on) \([^)]*\)|offset \w+', "", query)
    # Any word that is not called like a function.
    found = re.findall(r"\b([a-z]\w*)\b(?! *\()(\{[^}]*\})?", bare)
    return [
        (name, re.findall(r"\w+", labels)) for name, labels in found if name not in ("and", "or")
    ]


def start_cluster_submitter(deployment, port):
    """One whose API server does not answer, which is enough for it to count requests."""
    kubeconfig = deployment.directory / "kubeconfig"
    config = {
        "current-context": "away",
        "contexts": [{"name": "away", "context": {"cluster": "away"}}],
        "clusters": [{"name": "away", "cluster": {"server": f"https://127.0.0.1:{port}"}}],
    }
    kubeconfig.write_text(json.dumps(config))
    flags = ["--backend=kubernetes", f"--kubeconfig={kubeconfig}"]
    deployment.start_server(
        "cluster", flags, data_dir=deployment.directory / "cluster", program="slipway-submitter"
    )


def test_the_rules_pass_their_tests_and_each_has_one():
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", ALERT_TESTS)

    assert [rule["alert"] for rule in RULES if rule["alert"] not in ALERT_TESTS.read_text()] == []


def test_prometheus_scrapes_every_service_and_has_all_that_the_queries_name(services, tmp_path):
    with contextlib.ExitStack() as stack:
        unanswered = stack.enter_context(socket.socket())
        unanswered.bind(("127.0.0.1", 0))
        start_gateway(services)
        start_cluster_submitter(services, unanswered.getsockname()[1])
        addresses = {
            f"slipway-{name}": services.address(name, "metrics") for name in services.servers
        }
        scrapes = [
            {"job_name": name, "static_configs": [{"targets": [address]}]}
            for name, address in addresses.items()
        ]
        prometheus = Prometheus(tmp_path, scrapes)
        stack.callback(prometheus.close)
        services.client.set_queue("default", guaranteed="cpu=1")
        done = services.client.run(job('[ "$SLIPWAY_ATTEMPT" = 2 ]'))
        Rest.of(services).call("GET", f"/v1/experiments/{done.id}")
        with refused("NOT_FOUND"):
            services.client.get("x-000000000000")

        prometheus.wait_for_jobs(dict.fromkeys(addresses, 1))

        for address in addresses.values():
            promtool(
                "check", "metrics", stdin=Rest(address, None).send("GET", "/metrics").body.decode()
            )
        wait_until(
            lambda: prometheus.query('slipway_experiments{phase="succeeded"} == 1'), "a scrape"
        )
        for query in PANEL_QUERIES:
            wait_until(lambda query=query: prometheus.query(query), f"a result of {query}")
        for query in [*PANEL_QUERIES, *(rule["expr"] for rule in RULES)]:
            assert selectors_of(query)
            for metric, labels in selectors_of(query):
                known = prometheus.get("labels", **{"match[]": metric})
                assert known, f"no {metric}, which is in {query}"
                assert set(labels) <= {*known, "namespace"}, query
        [group] = prometheus.get("rules")["groups"]
        assert {rule["health"] for rule in group["rules"]} == {"ok"}


def test_callers_cannot_add_series(slipwayd):
    client, rest = slipwayd.client, Rest.of(slipwayd)

    def invent(word):
        for path in (f"/{word}.Service/Get", f"/slipway.v1.ExperimentService/{word}"):
            with refused("PERMISSION_DENIED"):
                client.call(client.channel("experiment").unary_unary(path), b"")
        assert rest.send("GET", f"/{word}").status == 404
        assert rest.send("GET", f"/v1/experiments/{word}").status == 404
        assert rest.send("GET", f"/api/v1/{word}").status == 404
        assert rest.send(word.upper(), "/v1/experiments").status == 405
        assert (
            rest.send("GET", "/v1/experiments", headers={"Authorization": f"Bearer {word}"}).status
            == 401
        )
        meta = {"name": word, "namespace": word, "tags": [word]}
        client.run(job("false", roles={word: 1}, meta=meta, backoffLimit=1), expect=pb.PHASE_FAILED)

    def public_series():
        # Calls between the services come in their own time. Queues have a bound of their own.
        internal = re.compile(r"slipway\.internal\.|^slipway_(queue|target)_")
        return {name for name in slipwayd.server("slipwayd").metrics() if not internal.search(name)}

    invent("madeupfirst")
    before = public_series()

    for letter in "abc":
        invent(f"madeup{letter}")

    assert public_series() == before
    assert [name for name in before if "madeup" in name.lower()] == []
