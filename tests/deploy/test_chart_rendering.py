"""What the chart makes of its values, with no cluster."""

import json
import subprocess

import pytest
import yaml

from support.helm import CHART, SERVICES, helm, objects_of
from support.paths import BIN, ROOT
from support.prometheus import ALERTS

IMAGE = {"image": {"repository": "registry.example/slipway"}}
POSTGRES = {
    "database": {"url": "postgresql://slipway@db/slipway", "passwordSecret": {"name": "pg"}}
}


@pytest.fixture
def template(tmp_path):
    def run(*values):
        flags = ["--namespace=system", "--kube-version=1.29.0"]
        return helm(tmp_path, "template", "slipway", CHART, *flags, values=[IMAGE, *values])

    return run


def config_of(objects, service):
    return objects["ConfigMap"][f"slipway-{service}"]["data"]["config.yaml"]


def test_the_chart_passes_helms_linter_and_has_the_programs_version(tmp_path):
    done = helm(tmp_path, "lint", "--strict", "--namespace=system", CHART, values=[IMAGE])

    assert done.returncode == 0, done.stdout
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    version = subprocess.check_output([BIN / "slipwayd", "--version"], text=True).split()[1]
    assert chart["version"] == chart["appVersion"] == version


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"experiment": {"replicas": 2}}, "several replicas need PostgreSQL"),
        ({"submitter": {"replicas": 2}}, "replicas"),
        ({"gatewy": {}}, "gatewy"),
        ({"image": {"repository": ""}}, "image.repository"),
        ({"jobs": {"namespaces": ["a", "system"]}}, "could read Slipway's own Secrets"),
        ({"jobs": {"namespaces": ["a", "*"]}}, "must stand alone"),
        ({"database": {"url": "postgresql://me:secret@db/slipway"}}, "database.passwordSecret"),
        ({"tls": {"mutual": True}}, "set tls.secret"),
        ({"auth": {"oidc": {"audience": "slipway"}}}, "it needs an issuer"),
        ({"limits": {"namespaces": {"a": {"maxRunning": -1}}}}, "/limits/namespaces/a/maxRunning"),
        ({"retention": {"logs": "a month"}}, "/retention/logs"),
        ({"submitter": {"config": {"backend": "local"}}}, "the chart sets backend itself"),
        (
            {"auth": {"tokens": [{"user": "a", "sha256": "the token itself"}]}},
            "/auth/tokens/0/sha256",
        ),
    ],
)
def test_values_that_cannot_work_are_refused_with_the_cause(template, values, words):
    done = template(values)

    assert done.returncode != 0
    assert words in done.stderr


def test_settings_reach_their_service_and_restart_only_its_pods(template):
    def checksums(objects):
        workloads = objects["Deployment"] | objects["StatefulSet"]
        return {
            name: each["spec"]["template"]["metadata"]["annotations"]
            for name, each in workloads.items()
        }

    shared = {"config": {"logLevel": "warning"}}
    own = {"logLevel": "debug", "httpMaxBufferedBytes": 1 << 30}
    user = {"user": "a", "sha256": "0" * 64, "roles": {"*": "viewer"}}

    before = objects_of(template(shared))
    after = objects_of(template(shared, {"gateway": {"config": own}, "auth": {"tokens": [user]}}))

    assert yaml.safe_load(config_of(after, "gateway")).items() >= own.items()
    assert yaml.safe_load(config_of(after, "watcher"))["logLevel"] == "warning"
    changed = [name for name, value in checksums(after).items() if checksums(before)[name] != value]
    assert changed == ["slipway-gateway"]


def test_each_program_knows_every_setting_that_the_chart_can_write(template):
    oidc = {"issuer": "https://id.example", "audience": "slipway", "jwks": "/keys.json"}
    oidc |= {"caSecret": "ca", "userClaim": "email", "groupsClaim": "teams"}
    secure = {"tls": {"secret": "tls", "mutual": True}, "auth": {"oidc": oidc}}
    objects = objects_of(template(POSTGRES, secure, {"limits": {"namespaces": {"a": {}}}}))

    for service in SERVICES:
        usage = subprocess.check_output([BIN / f"slipway-{service}", "--help"], text=True)
        flags = {word.replace("-", "") for word in usage.split() if word.startswith("--")}
        assert {key.lower() for key in yaml.safe_load(config_of(objects, service))} <= flags


def test_limits_and_retention_reach_their_services_even_if_zero(template):
    limits = {"maxRunning": 0, "maxQueued": 2_000_000, "namespaces": {"a": {"maxRunning": 0}}}
    retention = {"events": "1h", "experiments": "2d", "logs": "3d"}

    objects = objects_of(template({"limits": limits, "retention": retention}))

    expected = {"maxRunning": "0", "maxQueued": "2000000", "namespaceLimits": limits["namespaces"]}
    expected |= {"keepEvents": "1h", "keepExperiments": "2d"}
    assert yaml.safe_load(config_of(objects, "experiment")).items() >= expected.items()
    assert yaml.safe_load(config_of(objects, "submitter"))["keepLogs"] == "3d"


def test_a_key_is_made_only_where_it_can_be_kept(template):
    own_token = {"auth": {"serviceTokenSecret": "mine"}}
    made = objects_of(template(POSTGRES, {"webhookHosts": ["*.example"]}))
    given = objects_of(template(own_token, {"database": {"keySecret": "my-key"}}))

    kept = made["Secret"]["slipway-key"]["metadata"]["annotations"]
    assert kept == {"helm.sh/resource-policy": "keep"}
    assert yaml.safe_load(config_of(made, "experiment"))["webhookHost"] == ["*.example"]
    assert "slipway-key" not in given["Secret"]
    assert "keyFile" in config_of(given, "experiment")
    assert "keyFile" not in config_of(objects_of(template(own_token)), "experiment")


def test_the_gateway_holds_no_credential(template):
    objects = objects_of(template(POSTGRES))

    pod = objects["Deployment"]["slipway-gateway"]["spec"]["template"]["spec"]
    assert "secret" not in json.dumps(pod).lower()
    assert not pod["automountServiceAccountToken"]


@pytest.mark.parametrize(("backend", "other"), [("kubeflow", "jobset"), ("jobset", "kubeflow")])
def test_the_widest_role_is_the_one_that_the_manual_gives(template, backend, other):
    jobs = {"backend": backend, "gitCredentials": True, "namespaces": ["*"]}
    manual = (ROOT / "docs/guides/kubernetes.md").read_text()
    blocks = manual.split("```yaml\nrules:")[1:]
    documented, for_nodes = (yaml.safe_load(block.split("```")[0]) for block in blocks)
    documented = [rule for rule in documented if other not in rule["apiGroups"][0]]

    objects = objects_of(template({"jobs": jobs}))

    role, node_role = objects["ClusterRole"].values()
    assert node_role["rules"] == for_nodes
    assert sorted(role["rules"], key=json.dumps) == sorted(documented, key=json.dumps)
    assert "Role" not in objects


def test_with_a_stated_capacity_the_chart_needs_no_cluster_role(template):
    assert "ClusterRole" not in objects_of(template({"jobs": {"capacity": "gpu=8"}}))


def test_only_the_experiment_service_may_call_the_submitter(template):
    team = {"namespaceSelector": {"matchLabels": {"team": "ml"}}}

    objects = objects_of(template({"networkPolicy": {"clients": [team]}}))

    def callers(service, port):
        rules = objects["NetworkPolicy"][f"slipway-{service}"]["spec"]["ingress"]
        return [
            peer for rule in rules if rule["ports"] == [{"port": port}] for peer in rule["from"]
        ]

    experiment = objects["StatefulSet"]["slipway-experiment"]["spec"]["selector"]
    assert callers("submitter", 50053) == [{"podSelector": experiment}]
    assert callers("gateway", 8080) == [team]


def test_the_chart_carries_the_rules_and_the_dashboard_unchanged(template):
    objects = objects_of(template({"monitoring": {"rules": True, "dashboard": True}}))

    assert objects["PrometheusRule"]["slipway-alerts"]["spec"] == yaml.safe_load(ALERTS.read_text())
    dashboard = objects["ConfigMap"]["slipway-dashboard"]["data"]["slipway.json"]
    assert dashboard == (ROOT / "deploy/grafana/dashboard.json").read_text()
