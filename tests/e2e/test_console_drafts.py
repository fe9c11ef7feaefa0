"""The console's form and YAML: what is on the screen is what is submitted."""

import json

import pytest

from support.api import pb
from support.browser import Keys
from support.rest import Rest
from support.specs import job
from support.templates import template

pytestmark = pytest.mark.xdist_group("console_drafts")

PRESETS = """
presets:
  - {name: small, title: Small, resources: cpu=100m}
  - {name: gpu, title: One GPU, resources: "cpu=100m,gpu=1"}
"""

TEMPLATE = {
    "name": "finetune",
    "parameters": [
        {"name": "lr", "type": "number", "default": "0.001"},
        {"name": "workers", "type": "integer", "default": "1", "max": 16},
        {"name": "note", "required": True, "default": "it's $5"},
        {"name": "mode", "choices": ["fast", "slow"]},
    ],
    "spec": {
        "meta": {
            "framework": "Generic",
            "cmd": "echo {{lr}} {{note}} ${MODE-none}",
            "envVars": {"MODE": "{{mode}}"},
        },
        "spec": {"Worker": {"replicas": "{{workers}}"}},
    },
}

MANIFEST = """\
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: from-kubeflow}
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      restartPolicy: OnFailure
      template:
        spec:
          containers:
            - {name: pytorch, image: train, command: [echo, hello]}
"""


@pytest.fixture
def with_presets(deploy, tmp_path):
    (tmp_path / "config.yaml").write_text(PRESETS)
    return deploy("--config", tmp_path / "config.yaml", "--local-gpus", "5")


def add_template(deployment, definition=TEMPLATE):
    Rest.of(deployment).call("POST", "/v1/templates", {"text": json.dumps(definition)})


def error_of(field):
    return f'[id="{field}-notes"] .finding'


def test_a_distributed_job_is_cloned_into_an_identical_form(browser, with_presets):
    browser.sign_in(with_presets, "new")
    browser.click("Distributed TensorFlow")
    browser.fill("meta.tags", f"a, b{Keys.ENTER}c")
    browser.fill("params.ps_command", "sleep 3600")
    browser.fill("params.ps_count", "2")
    browser.pick("params.ps_resources", "One GPU")
    browser.fill("params.worker_command", 'echo "it\'s"\necho $CUDA_VISIBLE_DEVICES')
    browser.fill("params.worker_count", "3")
    browser.pick("params.worker_resources", "Custom…")
    browser.fill("params.worker_resources-custom", "cpu=200m,nvidia.com/gpu=1")
    typed = browser.form()
    first = browser.submit()
    browser.see("Succeeded", "#phase")

    browser.click("Clone")
    browser.see("3 × Worker", "#summary")  # noqa: RUF001
    cloned = browser.form()
    assert cloned == typed | {"meta.name": cloned["meta.name"], "meta.namespace": "default"}
    assert not browser.all("#extras")

    original, clone = (with_presets.client.get(each) for each in (first, browser.submit()))
    assert clone.spec.meta.name == cloned["meta.name"] != original.spec.meta.name
    clone.spec.meta.name = original.spec.meta.name
    assert clone.spec == original.spec
    assert clone.spec.meta.tags == ["a, b", "c"]
    assert clone.template.name == original.template.name == "tensorflow-distributed"
    assert (clone.spec.spec["Ps"].replicas, clone.spec.spec["Worker"].replicas) == (2, 3)
    assert all("gpu=1" in clone.spec.spec[role].resources for role in ("Ps", "Worker"))


def test_a_clone_shows_the_spec_that_ran_and_not_its_templates_values(browser, with_presets):
    client = with_presets.client
    overrides = ["meta.cmd=echo NEW", "spec.Worker.replicas=3", "runPolicy.stallTimeoutSeconds=60"]
    request = {"params": {"command": "echo OLD"}, "overrides": overrides}
    ran = Rest.of(with_presets).call("POST", "/v1/templates/pytorch-distributed:submit", request)
    client.wait(ran["id"])
    (with_presets.directory.parent / "config.yaml").write_text(PRESETS.replace("100m}", "200m}"))
    with_presets.server("slipwayd").restart()

    browser.sign_in(with_presets, f"clone/{ran['id']}")
    form = browser.form()
    assert (form["params.command"], form["params.worker_count"]) == ("echo NEW", "3")
    assert form["params.resources-custom"] == "cpu=100m"
    browser.see("runPolicy.stallTimeoutSeconds", "#extras")

    browser.click("Advanced: YAML")
    browser.edit_yaml("stallTimeoutSeconds: 60", "# no limit")
    browser.click("Form")
    browser.fill("params.worker_count", "1")
    assert not browser.all("#extras")
    browser.click("Advanced: YAML")
    assert "# no limit" in browser.yaml()

    clone = client.wait(browser.submit(), pb.PHASE_SUCCEEDED)
    assert not clone.spec.run_policy.HasField("stall_timeout_seconds")
    assert clone.spec.spec["Worker"].resources == "cpu=100m"
    assert client.logs(clone.id) == ["NEW"]


def test_an_invalid_value_stays_an_error_in_both_views(browser, slipwayd, client):
    add_template(slipwayd)
    browser.sign_in(slipwayd, "new/finetune")
    browser.fill("params.lr", "0,01")
    browser.fill("params.workers", "17")

    browser.click("Advanced: YAML")
    browser.edit_yaml("spec:", "\nspec:")
    browser.click("Submit")
    browser.see("Not submitted")
    lines = browser.yaml().splitlines()
    marked = [each.text for each in browser.within("#spec", ".cm-lintRange-error")]
    assert "replicas: 17" in marked
    browser.see(f"Line {lines.index('    replicas: 17') + 1}:\nspec.Worker.replicas")
    browser.see('lr is "0,01"')

    browser.click("Form")
    browser.see("write a number", error_of("params.lr"))
    browser.click("Submit")
    browser.until(
        lambda: browser.driver.switch_to.active_element.get_attribute("id") == "params.lr",
        "the focus",
    )
    assert client.list() == []

    browser.fill("params.lr", "0.010")
    browser.fill("params.workers", "1")
    browser.pick("params.mode", "slow")
    browser.pick("params.mode", "Not set")
    done = client.wait(browser.submit(), pb.PHASE_SUCCEEDED)
    assert client.logs(done.id) == ["0.010 it's $5 none"]
    assert done.template.params["lr"] == "0.010"


def test_a_form_gives_the_spec_that_the_server_fills_in(browser, deploy):
    slipwayd = deploy("--max-running", "0")
    params = {
        "run": "first",
        "meta.cmd:x": "a 'b' $c",
        "data": "{{run}} 0.10",
        "memory": "64",
        "spec.Ps.cmd": "sleep 1",
        "spec.Ps.replicas": "2",
        "spec.Ps.resourceMap.memory": "32Mi",
    }
    spec = {
        "meta": {
            "name": "{{run}}",
            "framework": "tensorflow",
            "cmd": 'echo "{{x}}" $(echo {{data}})',
            "envVars": {"DATA": "/data/{{ data }}", "EMPTY": "", "FORMAT": "{{.Id}}"},
            "tags": ["fixed", "{{run}}"],
        },
        "environment": {"image": "train", "name": None},
        "spec": {
            "Ps": {"cmd": "true", "resourceMap": {"cpu": "100m", "memory": "16Mi"}},
            "Worker": {
                "resources": "memory={{memory}}Mi",
                "command": ["sh", "-c", "echo {{data}}"],
            },
        },
    }
    declared = [{"name": name, "value": "1"} for name in list(params)[:5]]
    add_template(slipwayd, {"name": "old", "parameters": declared, "experimentSpec": spec})
    browser.sign_in(slipwayd, "new/old")
    browser.unfold("Ps (optional)")

    for name, value in params.items():
        browser.fill(f"params.{name}", value)
    assert not browser.all("#extras")
    by_form = slipwayd.client.get(browser.submit())

    filled = Rest.of(slipwayd).call("POST", "/v1/templates/old:submit", {"params": params})
    assert by_form.spec == slipwayd.client.get(filled["id"]).spec


def test_a_command_edited_as_yaml_is_not_shown_as_the_forms(browser, slipwayd, client):
    add_template(slipwayd)
    browser.sign_in(slipwayd, "new/finetune")
    browser.click("Advanced: YAML")
    browser.edit_yaml("echo 0.001", "echo edited")

    browser.click("Form")
    browser.see("echo edited", "#extras")
    assert not browser.field("params.lr").is_enabled()
    first = client.wait(browser.submit(), pb.PHASE_SUCCEEDED)
    assert client.logs(first.id) == ["edited it's $5 none"]

    browser.click("Clone")
    browser.click("Use the form's values again")
    browser.see("echo 0.001", "#summary")
    browser.paste(browser.field("params.note"), "two\nlines ")
    browser.see("lines", "#summary")
    second = client.wait(browser.submit(), pb.PHASE_SUCCEEDED)
    assert "two\nlines " in "\n".join(client.logs(second.id))


def test_a_template_that_changes_under_its_form_changes_nothing(browser, slipwayd, client):
    add_template(slipwayd)
    browser.sign_in(slipwayd, "new/finetune")
    browser.see("echo 0.001", "#summary")
    changed = json.dumps(TEMPLATE).replace("echo", "exit 1; echo").replace('"1"', '"4"')
    Rest.of(slipwayd).call("PATCH", "/v1/templates/finetune", {"text": changed})

    done = client.wait(browser.submit(), pb.PHASE_SUCCEEDED)

    assert client.logs(done.id) == ["0.001 it's $5 none"]


def test_any_text_reaches_the_job_as_it_was_typed(browser, slipwayd, client):
    values = ["null", "0.10", "no", "a: b # c", "'\"\\", "*x", "a\u2028 b\x85c\x7f", "日本 {{x}}"]
    browser.sign_in(slipwayd, "new/single-task")
    browser.fill("params.command", "  true # a\n\n  true ")
    browser.unfold("More options")
    for at, value in enumerate(values):
        script = "arguments[0].focus(); document.execCommand('insertText', false, arguments[1])"
        browser.driver.execute_script(script, browser.field("meta.envVars"), f"V{at}={value}")
        browser.field("meta.envVars").send_keys(Keys.ENTER)
    # It is still in its box when Submit is clicked.
    browser.fill("meta.labels", "project=llm")

    meta = client.get(browser.submit()).spec.meta

    assert meta.env_vars == {f"V{at}": value for at, value in enumerate(values)}
    assert (meta.cmd, meta.labels) == ("  true # a\n\n  true ", {"project": "llm"})


def test_a_draft_outlasts_a_reload_and_a_sign_in_but_its_password_does_not(browser, slipwayd):
    browser.sign_in(slipwayd, "new/tensorflow-distributed")
    browser.fill("params.ps_command", "echo unused")
    browser.fill("params.ps_count", "0")
    browser.fill("params.worker_count", "two")
    browser.click("Advanced: YAML")
    browser.edit_yaml("meta:", "code: {git: {password: hunter2}} # mine\nmeta:")
    browser.click("Form")
    typed = browser.form()

    browser.driver.refresh()
    browser.see("This draft has not been submitted")
    browser.see("credentials were not kept")
    assert browser.form() == typed
    assert "hunter2" not in browser.driver.execute_script("return JSON.stringify(localStorage)")

    browser.sign_out()
    browser.see("Your job was not submitted")
    browser.sign_in(slipwayd, "new")
    browser.click("tensorflow-distributed")
    assert browser.form() == typed
    browser.click("Advanced: YAML")
    assert "# mine" in browser.yaml()

    browser.click("Discard it")
    assert browser.form()["params.worker_count"] == "2"


def test_another_target_keeps_the_directories_and_has_its_own_sizes(browser, deploy, tmp_path):
    slipwayd = deploy("--storage-root", tmp_path / "storage", "--max-running", "0")
    (tmp_path / "config.yaml").write_text(PRESETS)
    flags = ["--token-file", slipwayd.data_dir / "token", "--config", tmp_path / "config.yaml"]
    flags += ["--storage-root", tmp_path / "other"]
    spare = slipwayd.start_server(
        "spare", flags, data_dir=tmp_path / "spare", program="slipway-submitter"
    )
    slipwayd.server("slipwayd").flags += ["--target", f"spare={spare.addresses['grpc']}"]
    slipwayd.server("slipwayd").restart()
    browser.sign_in(slipwayd, "new/single-task")
    browser.fill("params.command", "true")
    browser.fill("params.work_path", "mine")

    browser.pick("meta.target", "spare (local)")
    browser.see("One GPU")
    browser.pick("params.resources", "Small")
    made = slipwayd.client.get(browser.submit())

    assert (made.target, made.spec.storage.work.sub_path) == ("spare", "mine")
    assert made.spec.spec["Worker"].resources == "cpu=100m"

    size = {"name": "size", "type": "preset"}
    roles = {"Worker": {"resources": "{{size}}"}}
    add_template(slipwayd, template("there", [size], roles=roles, meta={"target": "spare"}))
    browser.visit(slipwayd, "new/there")
    browser.see("on spare", "#summary")
    assert (browser.form()["meta.target"], browser.form()["params.size"]) == ("spare", "small")


def test_an_opened_file_stays_as_it_is_until_the_form_is_asked_for(browser, slipwayd, tmp_path):
    meta = "{name: a, framework: pytorch, cmd: 'echo a: b'}"
    text = f"# mine\nmeta: {meta}\nspec:\n  Worker: {{replicas: 5}}\n"
    (tmp_path / "spec.yaml").write_text(text)
    browser.sign_in(slipwayd, "spec")
    browser.until(lambda: browser.all("[type=file]"), "the editor")[0].send_keys(
        str(tmp_path / "spec.yaml")
    )
    browser.see("5 × Worker", "#summary")  # noqa: RUF001
    assert browser.yaml() == text

    browser.click("Form")
    browser.see("Distributed PyTorch", "h1")
    form = browser.form()
    assert (form["params.command"], form["params.worker_count"]) == ("echo a: b", "5")
    browser.click("Advanced: YAML")
    assert browser.yaml() == text


def test_a_kubeflow_manifest_runs_as_it_is_or_converted(browser, slipwayd, client):
    browser.sign_in(slipwayd, "spec")
    browser.paste_yaml(MANIFEST)
    browser.see("Line 8:")
    as_it_is = client.wait(browser.submit(), pb.PHASE_SUCCEEDED)
    assert client.logs(as_it_is.id) == ["hello"]

    browser.visit(slipwayd, "spec")
    browser.paste_yaml(MANIFEST)
    browser.click("Convert to a spec")
    browser.see_line("  framework: PyTorch", "#spec")
    assert client.get(browser.submit()).spec == as_it_is.spec


def test_a_clone_takes_typed_credentials_and_passes_them_on(
    browser, slipwayd, client, repository, git
):
    repository.commit("one")
    spec = job(backoffLimit=0)
    browser.sign_in(slipwayd, f"clone/{client.run(spec).id}")
    browser.click("Advanced: YAML")
    browser.paste_yaml(json.dumps(spec | {"code": {"git": git}}))
    browser.click("Form")
    browser.see("(hidden)", "#extras")
    assert client.wait(browser.submit(), pb.PHASE_SUCCEEDED).status.code_commit

    browser.click("Clone")
    assert client.wait(browser.submit(), pb.PHASE_SUCCEEDED).status.code_commit
