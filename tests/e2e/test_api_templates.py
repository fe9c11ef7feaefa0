"""TemplateService, EnvironmentService and TargetService."""

import pytest
import yaml

from support.api import pb
from support.client import refused
from support.specs import FOREVER, job
from support.templates import AWKWARD_VALUES, Environments, Templates, template, violations

BUILT_IN = {
    "single-task": "single-node",
    "tensorflow-single": "single-node",
    "tensorflow-distributed": "distributed",
    "pytorch-distributed": "distributed",
    "xgboost-distributed": "distributed",
}
SWEEP = template(
    "sweep",
    [
        {"name": "lr", "type": "number", "default": "0.10", "min": 0},
        {"name": "workers", "type": "integer", "default": 1},
        {"name": "note", "default": "none"},
    ],
    "echo {{lr}} {{note}}",
    roles={"worker": {"replicas": "{{workers}}"}},
)


@pytest.fixture
def templates(client):
    return Templates(client)


@pytest.fixture
def environments(client):
    return Environments(client)


def test_the_job_types_come_first_and_are_read_only(templates):
    for name in ("b", "a"):
        templates.create(template(name))

    listed = [(each.name, each.group) for each in templates.page().templates]

    assert listed == [*BUILT_IN.items(), ("a", "single-node"), ("b", "single-node")]
    for size in (1, 2, 5, 7):
        pages = [templates.page(page_size=size)]
        while pages[-1].next_page_token:
            pages.append(templates.page(page_size=size, page_token=pages[-1].next_page_token))
        assert [each.name for page in pages for each in page.templates] == [*BUILT_IN, "a", "b"]
        assert len(pages) == -(-7 // size)
    required = [each.name for each in templates.get("single-task").parameters if each.required]
    assert required == ["command"]
    with refused("ALREADY_EXISTS"):
        templates.create(template("single-task"))
    with refused("FAILED_PRECONDITION"):
        templates.update("single-task", template("single-task"))
    with refused("FAILED_PRECONDITION"):
        templates.delete("single-task")


def test_a_template_has_revisions_and_outlasts_a_crash(services):
    templates = Templates(services.client)
    assert templates.create(SWEEP, validate_only=True).revision == 1
    templates.create(SWEEP)
    with refused("ALREADY_EXISTS"):
        templates.create(SWEEP)
    second = templates.update("sweep", SWEEP | {"revision": 1, "title": "A sweep"})
    with refused("ABORTED"):
        templates.update("sweep", SWEEP | {"revision": 1})
    with refused("INVALID_ARGUMENT"):
        templates.update("sweep", SWEEP | {"name": "other"})

    services.server("experiment").restart()

    assert templates.get("sweep") == second
    assert (second.revision, second.title) == (2, "A sweep")
    assert services.client.logs(templates.run("sweep").id) == ["0.10 none"]
    assert templates.delete("sweep") == second
    with refused("NOT_FOUND"):
        templates.submit("sweep")


@pytest.mark.parametrize("kind", [Templates, Environments])
def test_only_the_owner_or_an_admin_changes_a_definition(deploy, kind):
    deployment = deploy("--allow-anonymous")
    admin, user = kind(deployment.client), kind(deployment.connect(None))
    theirs, mine = (template(name) if kind is Templates else {"name": name} for name in "tm")
    admin.create(theirs)
    owner = user.create(mine).owner

    assert user.get("t").name == "t"
    with refused("PERMISSION_DENIED"):
        user.update("t", theirs)
    with refused("PERMISSION_DENIED"):
        user.delete("t")
    assert user.update("m", mine).revision == 2
    assert admin.update("m", mine).owner == owner
    admin.delete("m")
    with refused("UNAUTHENTICATED"):
        kind(deployment.connect("wrong")).page()


def test_a_bad_template_is_refused_with_its_field(templates):
    for definition, field, words in [
        (template(cmd="echo {{lr}}"), "spec.meta.cmd", "not among the parameters"),
        (template(parameters=["lr"]), "parameters[0]", "not used"),
        (template(parameters=[{"name": "a", "hlep": "x"}]), "parameters[0].hlep", '"help"'),
        (template(roles={"Worker": {"resources": "cpu=x"}}), "spec.spec.Worker.resources", "cores"),
        (template("a/b"), "name", "letters"),
        (template(description="x" * 300_000), "", "256 KiB"),
        ("name: [", "", "line"),
    ]:
        with refused("INVALID_ARGUMENT") as caught:
            templates.create(definition)
        assert words in violations(caught.value)[field]
    assert len(templates.page().templates) == len(BUILT_IN)


def test_a_preview_ties_each_mistake_to_its_parameter_and_so_does_a_submit(client, templates):
    params = {"worker_count": "0", "resources": "memory=2GB", "image": "No Such", "nope": "1"}
    blamed = {*params, "command"}

    preview = templates.preview("pytorch-distributed", params, tags=["\n"])

    assert {each.parameter for each in preview.violations} == {*blamed, ""}
    assert [each.field for each in preview.violations if not each.parameter] == ["meta.tags[0]"]
    assert not preview.HasField("spec")
    assert yaml.safe_load(preview.text)["spec"]["Worker"]["resources"] == "memory=2GB"
    with refused("INVALID_ARGUMENT") as caught:
        templates.submit("pytorch-distributed", params)
    assert set(violations(caught.value)) == {f"params.{name}" for name in blamed}
    assert client.list() == []


def test_what_the_target_or_the_registry_refuses_is_tied_to_its_parameter_too(templates):
    for name, value in [("resources", "memory=1000Ti"), ("environment", "none")]:
        with refused("INVALID_ARGUMENT") as caught:
            templates.submit("single-task", {"command": "true", name: value})
        assert list(violations(caught.value)) == [f"params.{name}"]
    preview = templates.preview("single-task", {"command": "true", "environment": "none"})
    assert [each.parameter for each in preview.violations] == ["environment"]


def test_with_no_storage_the_directories_are_absent(templates):
    names = [each.name for each in templates.get("single-task").parameters]

    with refused("INVALID_ARGUMENT") as caught:
        templates.submit("single-task", {"command": "true", "work_path": "w"})

    assert "work_path" not in names
    assert "needs storage" in violations(caught.value)["params.work_path"]


def test_presets_and_storage_shape_the_form_even_while_the_submitter_is_away(deploy, tmp_path):
    presets = [{"name": "small", "resources": "cpu=100m"}, {"name": "big", "resources": "cpu=1"}]
    (tmp_path / "target.yaml").write_text(yaml.safe_dump({"presets": presets}))
    (tmp_path / "storage").mkdir()
    flags = ["--config", tmp_path / "target.yaml", "--storage-root", tmp_path / "storage"]
    services = deploy(separate=True, flags_of={"submitter": flags})
    client, templates = services.client, Templates(services.client)
    form = templates.get("single-task")
    [size] = [each for each in form.parameters if each.type == "preset"]
    assert (size.default, [each.value for each in size.choices]) == ("small", ["small", "big"])

    services.server("submitter").kill()
    services.server("experiment").restart()
    targets = pb.TargetServiceStub(client.channel("experiment"))
    [target] = client.call(targets.ListTargets, pb.ListTargetsRequest()).targets
    assert "cannot be reached" in target.outage
    assert templates.get("single-task") == form
    params = {"command": 'echo 7 > "$SLIPWAY_WORK_DIR/f"', "resources": "big", "work_path": "w"}
    made = templates.submit("single-task", params)
    services.server("submitter").start()

    client.wait(made.id, pb.PHASE_SUCCEEDED)
    assert made.spec.spec["Worker"].resources == "cpu=1"
    assert (tmp_path / "storage/users/admin/w/f").read_text() == "7\n"
    match = templates.match(templates.preview("single-task", params).text)
    assert (params.items() <= dict(match.params).items(), match.differences) == (True, [])
    escape = templates.preview("single-task", params | {"work_path": "../other"})
    assert [each.parameter for each in escape.violations] == ["work_path"]


def test_a_submit_gives_the_previewed_spec_and_is_safe_to_repeat(client, templates):
    form = {"experiment_name": "n", "namespace": "team", "tags": ["a"], "target": "default"}
    form |= {"params": {"command": "true"}, "overrides": ["meta.envVars.A=1"]}
    preview = templates.preview("single-task", **form)
    assert templates.submit("single-task", validate_only=True, **form).spec == preview.spec

    first, again = (templates.submit("single-task", request_id="r", **form) for _ in range(2))

    assert first.spec == preview.spec == client.validate(preview.text).spec
    assert (first.spec.meta.name, first.spec.meta.namespace) == ("n", "team")
    assert [each.id for each in client.list()] == [first.id] == [again.id]


def test_a_previewed_spec_leads_back_to_its_form(templates):
    templates.create(SWEEP)
    roles = {"ps_command": "a", "ps_count": "3", "worker_command": "b\nc"}
    forms = [("sweep", {"note": value, "workers": "2"}) for value in AWKWARD_VALUES]
    forms += [("tensorflow-distributed", roles), ("single-task", {"command": "a '{{b}}'"})]
    for name, params in forms:
        preview = templates.preview(name, params, experiment_name="n", tags=["t"])
        for text in (preview.text, preview.text.split("\n", 1)[1]):
            match = templates.match(text)

            assert (match.name, match.experiment_name, match.tags) == (name, "n", ["t"]), text
            assert params.items() <= dict(match.params).items()
            assert match.differences == []


def test_a_match_follows_edits_and_names_those_that_the_form_would_lose(templates):
    templates.create(SWEEP)
    text = templates.preview("sweep").text
    edited = text.replace("echo 0.10", "echo 0.5").replace("replicas: 1", "replicas: 4")
    edited += "kubernetes: {priorityClassName: high}\n"

    match = templates.match(edited)

    assert (match.params["lr"], match.params["workers"]) == ("0.5", "4")
    assert match.differences == ["kubernetes"]
    assert templates.match(edited.split("\n", 1)[1]).name == ""
    assert templates.match("meta: [").name == ""


def test_a_clone_takes_other_values_from_the_template_as_it_was(client, templates):
    templates.create(SWEEP)
    first = templates.run("sweep", {"note": "a b"}, overrides=["meta.envVars.KEPT=1"])
    templates.update("sweep", template("sweep", cmd="echo changed"))
    templates.delete("sweep")

    second = client.clone(first.id, params={"lr": "2"}, overrides=["meta.tags=[t]"])
    third = client.wait(client.clone(second.id, params={"workers": "2"}).id, pb.PHASE_SUCCEEDED)

    assert client.logs(third.id) == ["2 a b"] * 2
    assert (third.template.revision, third.template.params["lr"]) == (1, "2")
    assert (dict(third.spec.meta.env_vars), third.spec.meta.tags) == ({"KEPT": "1"}, ["t"])
    assert len({each.spec.meta.name for each in (first, second, third)}) == 3
    with refused("INVALID_ARGUMENT") as caught:
        client.clone(first.id, params={"lr": "-1"})
    assert list(violations(caught.value)) == ["params.lr"]
    with refused("INVALID_ARGUMENT") as caught:
        client.clone(client.create(job()).id, params={"lr": "1"})
    assert "not made from a template" in caught.value.details()


def test_an_environment_is_fixed_at_submit_until_an_update_names_another(client, environments):
    kernel = {"pipDependencies": ["numpy"]}
    environments.create({"name": "one", "envVars": {"A": "1"}, "kernelSpec": kernel})
    environments.create({"name": "two", "envVars": {"A": "2"}, "kernelSpec": {"name": "empty"}})
    made = client.create(job(f"echo A=$A; {FOREVER}") | {"environment": {"name": "one"}})
    client.wait_for_log(made.id, "A=1")
    environments.update("one", {"envVars": {"A": "edited"}})

    kept = client.update(made.id, overrides=["meta.envVars.B=restart"])
    client.wait_for_log(made.id, "A=1", attempt=2)
    moved = client.update(made.id, overrides=["environment.name=two"])
    client.wait_for_log(made.id, "A=2", attempt=3)

    assert "not installed" in made.warnings[0].description
    assert (list(kept.warnings), list(moved.warnings)) == (list(made.warnings), [])


def test_an_environment_with_a_variable_of_the_framework_is_refused_at_submit(client, environments):
    environments.create({"name": "ranked", "envVars": {"RANK": "7"}})
    uses = {"environment": {"name": "ranked"}}

    with refused("INVALID_ARGUMENT") as caught:
        client.create(job(framework="PyTorch") | uses)

    assert 'in "ranked", envVars.RANK: is set by Slipway' in caught.value.details()
    assert client.logs(client.run(job("echo $RANK") | uses).id) == ["7"]


def test_a_bad_environment_is_refused_with_its_fields(environments):
    with refused("INVALID_ARGUMENT") as caught:
        environments.create({"name": "e", "image": "No Such", "envVars": {"1A": "x"}})

    assert set(violations(caught.value)) == {"image", "envVars.1A"}
    with refused("INVALID_ARGUMENT") as caught:
        environments.create({"name": "e", "imgae": "a", "create_time": {"seconds": 1}})
    assert list(violations(caught.value)) == ["imgae"]
    assert not environments.page().environments
