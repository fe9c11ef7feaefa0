"""What each role may do, in its namespace and outside it."""

import contextlib
import json
import re
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf import descriptor

from support.api import pb
from support.client import refused
from support.deployment import Deployment
from support.identity import log_lines, token_of, tokens_file
from support.rest import Rest
from support.specs import FOREVER, job, sweep
from support.submarine import Submarine
from support.templates import Collection, Templates, template

pytestmark = pytest.mark.xdist_group("tenants")

USERS = {
    "ana": {"lab": "submitter"},
    "ben": {"lab": "submitter"},
    "vera": {"lab": "viewer"},
    "lab-admin": {"lab": "admin"},
    "ops-admin": {"ops": "admin"},
    "both": {"lab": "viewer", "ops": "submitter"},
    "two-teams": {"lab": "submitter", "ops": "submitter"},
    "chief": {"*": "admin"},
    "roleless": {},
    "expired": {"*": "admin"},
}

# Its webhooks match no event, so nothing is sent there.
RECEIVER = "receiver.invalid"
WEBHOOK = {"url": f"https://{RECEIVER}/", "filter": "id = none"}

SWEEP = sweep("true", {"X": [1]}, goal=None) | job(meta={"namespace": "lab"})

DENIED, HIDDEN = "PERMISSION_DENIED", "NOT_FOUND"
# The call got past access control, whatever else was then wrong with it.
LET_IN = "let in"

# What these get when the request is about ana's experiment, her namespace "lab", or a definition
# of its admin's.
COLUMNS = ("vera", "ben", "ops-admin", "chief")
OPEN = (LET_IN, LET_IN, LET_IN, LET_IN)
READ = (LET_IN, LET_IN, HIDDEN, LET_IN)
BROWSE = (LET_IN, LET_IN, DENIED, LET_IN)
SUBMIT = (DENIED, LET_IN, DENIED, LET_IN)
CHANGE = (DENIED, DENIED, HIDDEN, LET_IN)
DEFINE = (DENIED, DENIED, LET_IN, LET_IN)
SERVER_ADMIN = (DENIED, DENIED, DENIED, LET_IN)
INTERNAL = (DENIED, DENIED, DENIED, DENIED)

# An RPC that is not here must be internal.
EXPECTED = {
    "CreateExperiment": SUBMIT,
    "GetExperiment": READ,
    "ListExperiments": BROWSE,
    "ListAttempts": READ,
    "UpdateExperiment": CHANGE,
    "CancelExperiment": CHANGE,
    "DeleteExperiment": CHANGE,
    "CloneExperiment": (DENIED, LET_IN, HIDDEN, LET_IN),
    "ResumeExperiment": (DENIED, DENIED, HIDDEN, DENIED),
    "CreateSweep": SUBMIT,
    "GetSweep": READ,
    "ListSweeps": BROWSE,
    "ListTrials": READ,
    "CancelSweep": CHANGE,
    "DeleteSweep": CHANGE,
    "GetResourceUse": READ,
    "GetStacks": READ,
    "RunCommand": CHANGE,
    "Exec": CHANGE,
    "BatchCreateExperiments": SUBMIT,
    "BatchGetExperiments": READ,
    "BatchCancelExperiments": CHANGE,
    "CreateSecret": SUBMIT,
    "GetSecret": BROWSE,
    "ListSecrets": BROWSE,
    "UpdateSecret": SERVER_ADMIN,
    "DeleteSecret": SERVER_ADMIN,
    "CreateWebhook": SERVER_ADMIN,
    "GetWebhook": BROWSE,
    "ListWebhooks": BROWSE,
    "UpdateWebhook": SERVER_ADMIN,
    "DeleteWebhook": SERVER_ADMIN,
    "GetMe": OPEN,
    "GetSignIn": OPEN,
    "StreamLogs": READ,
    "WatchExperiments": BROWSE,
    "GetMetrics": READ,
    "ListOutputs": READ,
    "DownloadOutput": READ,
    "UploadSnapshot": (DENIED, LET_IN, LET_IN, LET_IN),
    "ValidateSpec": OPEN,
    "ListTargets": OPEN,
    "PauseTarget": SERVER_ADMIN,
    "ResumeTarget": SERVER_ADMIN,
    "RetireTarget": SERVER_ADMIN,
    "ListQueues": BROWSE,
    "GetQueue": BROWSE,
    "UpdateQueue": SERVER_ADMIN,
    "GetUsage": BROWSE,
    "CreateTemplate": DEFINE,
    "GetTemplate": OPEN,
    "ListTemplates": OPEN,
    "UpdateTemplate": SERVER_ADMIN,
    "DeleteTemplate": SERVER_ADMIN,
    "PreviewTemplate": OPEN,
    "SubmitTemplate": SUBMIT,
    "MatchTemplate": OPEN,
    "CreateEnvironment": DEFINE,
    "GetEnvironment": OPEN,
    "ListEnvironments": OPEN,
    "UpdateEnvironment": SERVER_ADMIN,
    "DeleteEnvironment": SERVER_ADMIN,
}

RPCS = [
    method
    for value in vars(pb).values()
    if isinstance(value, descriptor.ServiceDescriptor)
    for method in value.methods
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tenants")
    (directory / "tokens").write_text(tokens_file(USERS, {"expired": "2020-01-01"}))
    with contextlib.closing(Deployment(directory)) as deployment:
        flags = ["--tokens-file", directory / "tokens", "--storage-root", directory / "storage"]
        flags += ["--webhook-host", RECEIVER]
        deployment.start_slipwayd([*flags, "--log-level=warning"])
        yield deployment


@pytest.fixture(scope="module")
def users(site):
    return {user: site.connect(token_of(user)) for user in USERS}


def anas_things(users):
    spec = job('echo hello > "$SLIPWAY_JOB_DIR/file"; echo hello') | {"storage": {}}
    texts = {"Template": template("ours"), "Environment": {"name": "ours"}}
    for kind, text in texts.items():
        with contextlib.suppress(grpc.RpcError):  # It is still there.
            Collection(users["lab-admin"], kind).create(text)
    with contextlib.suppress(grpc.RpcError):
        users["lab-admin"].secret("Create", name="ours", value="hunter2")
    with contextlib.suppress(grpc.RpcError):
        users["lab-admin"].webhook("Create", name="ours", **WEBHOOK)
    search = users["ana"].wait_sweep(users["ana"].sweep("Create", spec=SWEEP).id)
    return SimpleNamespace(id=users["ana"].run(spec).id, sweep_id=search.id, texts=texts)


def request_for(method, things):
    """It names ana's things wherever it can, and is a dry run if it can be."""
    kind = method.containing_service.name.removesuffix("Service")
    defines = kind in things.texts and method.name.startswith(("Create", "Update"))
    text = things.texts[kind] if defines else job(meta={"namespace": "lab"})
    fields = {
        "id": things.id,
        "ids": [things.id],
        "name": "ours",
        "namespace": "lab",
        "value": "hunter2",
        "path": "file",
        "text": json.dumps(text),
        "validate_only": True,
    }
    if kind == "Sweep":
        fields |= {"id": things.sweep_id, "text": json.dumps(SWEEP)}
    if kind == "Target":
        fields["name"] = ""
    if kind == "Webhook":
        fields |= WEBHOOK | {"validate_only": False}
    request_type = getattr(pb, method.input_type.name)
    known = method.input_type.fields_by_name
    return request_type(**{name: value for name, value in fields.items() if name in known})


def outcome(client, method, request):
    # On the wire, a unary call is a stream of one.
    path = f"/{method.containing_service.full_name}/{method.name}"
    stream = client.call(client.channel("slipwayd").unary_stream(path), request.SerializeToString())
    try:
        next(stream, None)
    except grpc.RpcError as error:
        if error.code().name not in ("INVALID_ARGUMENT", "FAILED_PRECONDITION", "ALREADY_EXISTS"):
            return error.code().name
    stream.cancel()
    return LET_IN


def test_every_rpc_in_the_descriptors_gives_each_caller_what_the_table_says(site, users):
    strangers = {
        "no token": site.connect(None),
        "a bad token": site.connect("not-a-token"),
        "an expired token": users["expired"],
    }
    assert set(EXPECTED) < {method.name for method in RPCS}
    things = anas_things(users)
    found, expected = {}, {}

    for method in RPCS:
        request = request_for(method, things)
        columns = EXPECTED.get(method.name, INTERNAL)
        wanted = dict.fromkeys(strangers, "UNAUTHENTICATED") | {"roleless": DENIED}
        if method.name == "GetMe":
            wanted["roleless"] = LET_IN
        if method.name == "GetSignIn":
            wanted = dict.fromkeys(wanted, LET_IN)
        expected[method.full_name] = wanted | dict(zip(COLUMNS, columns, strict=True))
        found[method.full_name] = {
            who: outcome((strangers | users)[who], method, request)
            for who in expected[method.full_name]
        }
        if method.name.startswith("Delete"):
            things = anas_things(users)

    assert found == expected


def test_no_rest_route_serves_a_stranger_or_another_tenant(site, users):
    address = site.address("gateway", "http")
    paths = Rest(address, None).call("GET", "/openapi.json")["paths"]
    routes = [(method.upper(), path) for path, methods in paths.items() for method in methods]
    assert len(routes) == len(set(EXPECTED) - {"Exec"})
    routes.remove(("GET", "/v1/signIn"))
    for kind, key in [("experiment", "{id}"), ("template", "{name}"), ("environment", "{name}")]:
        routes += [(method, f"/api/v1/{kind}") for method in ("GET", "POST")]
        routes += [(method, f"/api/v1/{kind}/{key}") for method in ("GET", "PATCH", "DELETE")]
    routes += [("GET", f"/api/v1/experiment/{rest}") for rest in ("logs/{id}", "artifacts/{id}")]
    routes += [("GET", "/api/v1/experiment/logs"), ("POST", "/api/v1/experiment/{name}")]
    things = anas_things(users)
    before = users["ana"].get(things.id)

    def body_for(method, path):
        if method in ("POST", "PATCH"):
            return {"params": {}} if path.startswith("/api") else {}
        return None

    def statuses(token, only=""):
        rest = Rest(address, token)
        return {
            rest.send(
                method,
                path.format(id=things.id, name="ours", namespace="lab"),
                body_for(method, path),
            ).status
            for method, path in routes
            if re.search(only, path)
        }

    for token in (None, "not-a-token", token_of("expired")):
        assert statuses(token) == {401}
    assert statuses(token_of("roleless"), only="(?<!/v1/me)$") == {403}
    assert statuses(token_of("ops-admin"), only="(?<!artifacts/){id}") == {404}
    # As for an id that does not exist.
    outsider = Rest(address, token_of("ops-admin"))
    assert outsider.call("GET", f"/api/v1/experiment/artifacts/{things.id}")["result"] == []
    assert users["ana"].get(things.id) == before


def test_every_internal_rpc_has_a_rule_that_lets_the_services_in(site):
    for method in RPCS:
        # An empty list of live experiments, or of orders, would be acted on.
        if method.name not in EXPECTED and method.containing_service.name != "SubmitterService":
            request = getattr(pb, method.input_type.name)()
            assert outcome(site.client, method, request) not in (DENIED, "UNAUTHENTICATED")


def test_lists_and_watches_span_the_callers_namespaces_and_no_other(site, users):
    both = users["both"]
    live = both.watch(tag="span")
    made = {
        name: site.client.run(job(meta={"namespace": name, "tags": ["span"]})).id
        for name in ("secret", "lab", "ops")
    }

    def until_the_last(watch):
        events = watch.until(lambda event: event.experiment_id == made["ops"])
        return {event.experiment_id for event in events}

    assert [each.id for each in both.list(tag="span", page_size=1)] == [made["ops"], made["lab"]]
    assert [each.id for each in both.list(tag="span", namespace="lab")] == [made["lab"]]
    assert until_the_last(live) == {made["lab"], made["ops"]}
    assert until_the_last(both.watch(tag="span", after_sequence=0)) == {made["lab"], made["ops"]}
    for name in ("lab", "ops"):
        assert both.events(made[name])[-1].phase == pb.PHASE_SUCCEEDED
    answers = []
    for hidden in (made["secret"], "x-000000000000"):
        for call in (both.events, both.get):
            with refused("NOT_FOUND") as caught:
                call(hidden)
            answers.append(caught.value.details().replace(hidden, "ID"))
    assert len(set(answers)) == 1


def test_a_role_counts_only_in_its_own_namespace(users):
    theirs = users["ana"].create(job(FOREVER))
    both = users["both"]

    assert theirs.spec.meta.namespace == "lab"
    assert both.validate(job()).spec.meta.namespace == "ops"
    with refused(DENIED) as caught:
        both.cancel(theirs.id)
    assert 'both is viewer in "lab", submitter in "ops"' in caught.value.details()
    with refused(DENIED):
        both.clone(theirs.id)
    copy = both.clone(theirs.id, overrides=["meta.namespace=ops"], validate_only=True)
    assert (copy.owner, copy.spec.meta.namespace) == ("both", "ops")
    users["ana"].update(theirs.id, overrides=["meta.tags=[mine]"])
    users["lab-admin"].update(theirs.id, overrides=["meta.tags=[seen]"])
    with refused(DENIED) as caught:
        users["lab-admin"].update(theirs.id, overrides=["storage={}"])
    assert "directories of ana" in caught.value.details()
    users["lab-admin"].cancel(theirs.id)


def test_a_colleagues_clone_gets_neither_the_owners_environment_nor_their_directories(users):
    spec = job('echo "[$SECRET] $SLIPWAY_WORK_DIR"') | {"storage": {}}
    original = users["ana"].run(spec, launch_context={"environment": [b"SECRET=hunter2"]})

    copy = users["ben"].wait(users["ben"].clone(original.id).id, pb.PHASE_SUCCEEDED)

    assert re.fullmatch(r"\[hunter2] .*/users/ana/work", users["ana"].logs(original.id)[0])
    assert re.fullmatch(r"\[] .*/users/ben/work", users["ben"].logs(copy.id)[0])


def test_the_cli_submits_to_the_only_namespace_or_the_named_one(site, cli):
    cli.use(site)
    spec = cli.write(job("echo hello"))

    cli.env["SLIPWAY_TOKEN"] = token_of("ana")
    assert cli.json("run", spec)["spec"]["meta"]["namespace"] == "lab"
    cli.env["SLIPWAY_TOKEN"] = token_of("two-teams")
    assert "choose one with meta.namespace" in cli("submit", spec, code=3).stderr
    made = cli.json("run", spec, "-n", "ops")
    copy = cli.json("clone", made["id"], "--namespace", "lab", "--dry-run")

    assert [each["spec"]["meta"]["namespace"] for each in (made, copy)] == ["ops", "lab"]


def test_a_tenant_works_through_rest_and_submarines_routes(site, users):
    other = site.client.run(job(meta={"namespace": "ops"}))
    submarine = Submarine(site)
    submarine.rest = rest = Rest(submarine.rest.address, token_of("ben"))

    made = submarine.create(job("echo from-ben"))
    submarine.wait(made, "Succeeded")

    assert "from-ben" in str(submarine.result("GET", f"/experiment/logs/{made}"))
    listed = {each["experimentId"] for each in submarine.result("GET", "/experiment")}
    assert listed == {each.id for each in site.client.list(namespace="lab")}
    assert submarine.send("GET", f"/experiment/{other.id}")["code"] == 404
    assert rest.send("GET", f"/v1/experiments/{other.id}/logs").status == 404
    assert rest.send("GET", "/v1/experiments?namespace=ops").status == 403


def test_each_change_has_an_audit_line_even_at_a_quiet_log_level(site, users):
    server = site.server("slipwayd")
    before = len(log_lines(server, "audit"))
    rest = Rest(site.address("gateway", "http"), token_of("ana"))
    body = {"spec": job(meta={"envVars": {"KEY": "hunter2"}})}

    rest.call("POST", "/v1/experiments", body | {"validateOnly": True})
    made = rest.call("POST", "/v1/experiments", body, {"X-Request-Id": "ticket-17"})["id"]
    users["ana"].wait(made)
    copy = users["ben"].clone(made).id
    with refused(DENIED):
        users["vera"].delete(made)
    Templates(users["ops-admin"]).create(template("audited"))

    lines = log_lines(server, "audit")[before:]
    fields = ("user", "action", "resource", "namespace", "source", "outcome")
    assert [tuple(line[name] for name in fields) for line in lines] == [
        ("ana", "CreateExperiment", made, "lab", "", "OK"),
        ("ben", "CloneExperiment", copy, "lab", made, "OK"),
        ("vera", "DeleteExperiment", made, "", "", DENIED),
        ("ops-admin", "CreateTemplate", "audited", "", "", "OK"),
    ]
    assert "needs the role submitter" in lines[2]["reason"]
    assert lines[0]["request_id"] == "ticket-17"
    assert len({line["request_id"] for line in lines}) == len(lines)
    assert "hunter2" not in server.log()
    assert token_of("") not in server.log()
