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
