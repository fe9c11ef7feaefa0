"""slipway template, slipway environment, and clone with values."""

import yaml

from support.templates import AWKWARD_VALUES, template


def test_a_job_type_runs_in_one_line_with_the_callers_directory_and_variables(cli):
    (cli.directory / "here.txt").write_text("found\n")
    cli.env["MINE"] = "inherited"

    run = cli("template", "run", "single-task", "command=cat here.txt; echo $MINE")
    failed = cli("template", "run", "single-task", "command=exit 3", "retries=0", code=1)

    assert all(word in run.stdout for word in ("found", "inherited", "Succeeded"))
    assert "Failed" in failed.stdout


def test_a_template_goes_from_a_file_to_a_job_and_its_clone(cli, slipwayd):
    cli.use(slipwayd)
    parameters = [{"name": "a", "help": "The first word", "required": True}, "b"]
    path = cli.write(template("echo", parameters, "printf '[%s]' {{a}} {{b}}"))
    cli("template", "create", path)
    cli("template", "update", "-", input=cli("template", "get", "echo", "-o", "yaml").stdout)
    assert "The first word" in cli("template", "get", "echo").stdout
    assert all(name in cli("template", "list").stdout for name in ("echo", "single-task"))

    first = cli(
        "template", "submit", "echo", "a=[x,y]=", "--name", "n", "--tag", "t"
    ).stdout.strip()
    for value in AWKWARD_VALUES:
        clone = cli("clone", first, f"b={value}").stdout.strip()
        cli("wait", clone)
        assert cli("logs", clone, "worker-0").stdout.rstrip("\n") == f"[[x,y]=][{value}]"

    assert "echo, revision 2" in cli("get", first).stdout
    assert (
        yaml.safe_load(cli("template", "preview", "echo", "a=1").stdout)["meta"]["name"] == "echo"
    )
    cli("template", "delete", "echo")
    assert 'no template "echo"' in cli("template", "get", "echo", code=3).stderr


def test_mistakes_name_their_cause_and_exit_2(cli, slipwayd):
    cli.use(slipwayd)
    for words, cause in [
        (["run", "single-task"], "params.command: is required"),
        (["preview", "single-task", "command=a", "retries=x"], "params.retries"),
        (["submit", "single-task", "command=python3", "train.py"], "not PARAMETER=VALUE"),
        (["submit", "single-task", "command=a", "command=b"], "twice"),
        (["create", cli.write(template(titel="x"))], "titel"),
    ]:
        assert cause in cli("template", *words, code=2).stderr
    assert slipwayd.client.list() == []


def test_an_environment_goes_from_a_file_to_a_job(cli, slipwayd):
    cli.use(slipwayd)
    cli("environment", "create", cli.write({"name": "base", "envVars": {"A": 1}}))
    cli("environment", "update", cli.write({"name": "base", "envVars": {"A": 2}}))

    run = cli("template", "run", "single-task", "command=echo A=$A", "environment=base")

    assert "A=2" in run.stdout
    assert "A=2" in cli("environment", "get", "base").stdout
    assert [each["name"] for each in cli.json("environment", "list")["environments"]] == ["base"]
    cli("environment", "delete", "base")
    assert "No environments" in cli("environment", "list").stderr
