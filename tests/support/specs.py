"""Short ways to write specs, as dicts in the form of a spec file."""

# Runs until it is stopped.
FOREVER = "echo started; sleep 3600"


def job(cmd="true", *, roles=None, framework="Generic", meta=None, **run_policy):
    """A spec. `roles` maps a role to its task, or just to its number of replicas."""
    tasks = {
        role: {"replicas": task} if isinstance(task, int) else task
        for role, task in (roles or {"Worker": 1}).items()
    }
    return {
        "meta": {"name": "test", "framework": framework, "cmd": cmd, **(meta or {})},
        "spec": tasks,
        "runPolicy": {"retryDelay": "0.05s", **run_policy},
    }


def named(name, cmd="true", **meta):
    """A job that is not retried."""
    return job(cmd, meta={"name": name, **meta}, backoffLimit=0)


def report(step, **values):
    """A piece of a job's command, which reports a point. The shell expands the values."""
    fields = "".join(f',\\"{name}\\":{value}' for name, value in values.items())
    return f'echo "slipway-metrics {{\\"step\\":{step}{fields}}}"'


def sweep(cmd, parameters, goal="loss", **settings):
    """A sweep that minimizes `goal`. A parameter is a list of values, or a range as a dict."""
    settings["parameters"] = {
        name: values if isinstance(values, dict) else {"values": [str(each) for each in values]}
        for name, values in parameters.items()
    }
    if goal:
        settings["goal"] = {"metric": goal, "direction": "minimize"}
    return named("search", cmd) | {"sweep": settings}
