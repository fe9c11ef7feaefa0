"""Short ways to use templates and environments. Keyword arguments are fields of the request."""

import json

from support.api import pb

# Values that a shell, a template engine or a careless quoting would change.
AWKWARD_VALUES = [
    """it's "quoted" \\""",
    "$(echo ran) `echo ran` $HOME ${HOME}",
    "{{value}} {{other}}",
    "two\nlines; echo ran",
    "Привет, 学習 🙂",
    "  * ",
    "",
]


def template(name="mine", parameters=(), cmd="true", *, roles=None, meta=None, **fields):
    """A template, as a dict in the form of a file. A parameter may be just its name."""
    return {
        "name": name,
        "parameters": [{"name": each} if isinstance(each, str) else each for each in parameters],
        "spec": {
            "meta": {"framework": "Generic", "cmd": cmd, **(meta or {})},
            "spec": roles or {"Worker": {}},
            "runPolicy": {"backoffLimit": 0},
        },
        **fields,
    }


def violations(error):
    """Field to description, from the details of a refused call."""
    status = pb.Status.FromString(dict(error.trailing_metadata())["grpc-status-details-bin"])
    details = pb.BadRequest.FromString(status.details[0].value)
    return {each.field: each.description for each in details.field_violations}


class Collection:
    """`kind` is "Template" or "Environment". A definition is a dict, or the text of a file."""

    def __init__(self, client, kind):
        self.client = client
        self._kind = kind
        self._stub = getattr(pb, f"{kind}ServiceStub")(client.channel("experiment"))

    def call(self, verb, suffix="", **fields):
        rpc = f"{verb}{self._kind}{suffix}"
        return self.client.call(getattr(self._stub, rpc), getattr(pb, f"{rpc}Request")(**fields))

    def create(self, definition, **fields):
        return self.call("Create", text=self._text(definition), **fields)

    def update(self, name, definition, **fields):
        return self.call("Update", name=name, text=self._text(definition), **fields)

    def get(self, name, **fields):
        return self.call("Get", name=name, **fields)

    def delete(self, name):
        return self.call("Delete", name=name)

    def page(self, **fields):
        return self.call("List", "s", **fields)

    @staticmethod
    def _text(definition):
        return definition if isinstance(definition, str) else json.dumps(definition)


class Environments(Collection):
    def __init__(self, client):
        super().__init__(client, "Environment")


class Templates(Collection):
    def __init__(self, client):
        super().__init__(client, "Template")

    def preview(self, name, params=None, **fields):
        return self.call("Preview", name=name, params=params, **fields)

    def match(self, text):
        return self.call("Match", text=text)

    def submit(self, name, params=None, overrides=(), **fields):
        if self.client.image:
            overrides = [f"environment.image={self.client.image}", *overrides]
        experiment = self.call("Submit", name=name, params=params, overrides=overrides, **fields)
        if experiment.id:
            self.client.seen_ids.add(experiment.id)
        return experiment

    def run(self, name, params=None, **fields):
        """Submits, and returns the experiment once it has succeeded."""
        return self.client.wait(self.submit(name, params, **fields).id, pb.PHASE_SUCCEEDED)
