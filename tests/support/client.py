"""A thin client of the public API. Keyword arguments are fields of the request."""

import contextlib
import functools

import grpc
import pytest
from google.protobuf import json_format

from support.api import pb
from support.waiting import TIMEOUT, wait_until

TERMINAL = {pb.PHASE_SUCCEEDED, pb.PHASE_FAILED, pb.PHASE_CANCELLED}

_CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
    ("grpc.max_receive_message_length", -1),
]


@contextlib.contextmanager
def refused(code):
    """Expects a call to fail with this grpc.StatusCode name. Yields pytest's ExceptionInfo."""
    with pytest.raises(grpc.RpcError) as caught:
        yield caught
    assert caught.value.code().name == code, caught.value.details()


def insist(call):
    """Repeats a call for as long as a server's death breaks it."""

    def attempt():
        try:
            return [call()]
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            return None

    return wait_until(attempt, "the servers to answer")[0]


def phases(events):
    """The phases that these events go through, as in ["PENDING", "RUNNING"]."""
    return [
        pb.Phase.Name(event.phase).removeprefix("PHASE_")
        for event in events
        if event.type in (pb.EVENT_TYPE_CREATED, pb.EVENT_TYPE_PHASE_CHANGED)
    ]


class Watch:
    """An open subscription: no event after its construction is missed."""

    def __init__(self, stream):
        self.stream = stream
        self.sequence = None
        self._pending = []
        self._receive()

    def __iter__(self):
        return self

    def __next__(self):
        while not self._pending:
            self._receive()
        return self._pending.pop(0)

    def until(self, is_last):
        """The next events, up to and with the first for which `is_last` holds."""
        events = []
        for event in self:
            events.append(event)
            if is_last(event):
                return events
        raise AssertionError(f"the watch ended after {events}")

    def _receive(self):
        response = next(self.stream)
        self._pending.extend(response.events)
        self.sequence = response.sequence


class Client:
    """Calls wait for a server that is down to come back. `call` reaches any RPC."""

    def __init__(self, address_of, token, credentials=None):
        # The image of every spec, given as a dict, that names none.
        self.image = None
        # Added to the variables of every spec that is given as a dict.
        self.env_vars = {}
        # See Backend.workers_framework.
        self.workers_framework = None
        self.seen_ids = set()
        self._address_of = address_of
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._credentials = credentials
        self._channels = {}

    def channel(self, service):
        if service not in self._channels:
            address = self._address_of(service)
            self._channels[service] = (
                grpc.secure_channel(address, self._credentials, _CHANNEL_OPTIONS)
                if self._credentials
                else grpc.insecure_channel(address, _CHANNEL_OPTIONS)
            )
        return self._channels[service]

    @functools.cached_property
    def experiments(self):
        return pb.ExperimentServiceStub(self.channel("experiment"))

    @functools.cached_property
    def watcher(self):
        return pb.StatusWatcherServiceStub(self.channel("watcher"))

    @functools.cached_property
    def validator(self):
        return pb.SpecValidationServiceStub(self.channel("validator"))

    def call(self, method, request, timeout=TIMEOUT):
        return method(request, metadata=self._metadata, timeout=timeout, wait_for_ready=True)

    def close(self):
        while self._channels:
            self._channels.popitem()[1].close()

    def reconnect(self, address):
        """An idle channel learns that its server has died only from a call. This is that call."""
        for service, channel in list(self._channels.items()):
            if self._address_of(service) == address:
                with contextlib.suppress(grpc.RpcError):
                    self.call(channel.unary_unary("/grpc.health.v1.Health/Check"), b"")

    def create(self, spec, **fields):
        """`spec` is a dict, a message, or the text of a file."""
        request = pb.CreateExperimentRequest(**self._source(spec), **fields)
        return self._seen(self.call(self.experiments.CreateExperiment, request))

    def run(self, spec, *, expect=pb.PHASE_SUCCEEDED, **fields):
        """Creates an experiment, and returns it once it has ended as expected."""
        return self.wait(self.create(spec, **fields).id, expect)

    def get(self, experiment_id):
        return self.call(self.experiments.GetExperiment, pb.GetExperimentRequest(id=experiment_id))

    def metrics(self, experiment_id, **fields):
        stub = pb.MetricsServiceStub(self.channel("experiment"))
        return self.call(stub.GetMetrics, pb.GetMetricsRequest(id=experiment_id, **fields))

    def upload(self, archive):
        stub = pb.SnapshotServiceStub(self.channel("experiment"))
        return self.call(stub.UploadSnapshot, pb.UploadSnapshotRequest(archive=archive))

    def outputs(self, experiment_id, **fields):
        stub = pb.OutputServiceStub(self.channel("experiment"))
        return self.call(stub.ListOutputs, pb.ListOutputsRequest(id=experiment_id, **fields))

    def download(self, experiment_id, path):
        stub = pb.OutputServiceStub(self.channel("experiment"))
        request = pb.DownloadOutputRequest(id=experiment_id, path=path)
        return b"".join(piece.data for piece in self.call(stub.DownloadOutput, request))

    def queues(self, **fields):
        stub = pb.QueueServiceStub(self.channel("experiment"))
        return self.call(stub.ListQueues, pb.ListQueuesRequest(**fields))

    def set_queue(self, namespace, **fields):
        stub = pb.QueueServiceStub(self.channel("experiment"))
        return self.call(stub.UpdateQueue, pb.UpdateQueueRequest(namespace=namespace, **fields))

    def usage(self, **fields):
        stub = pb.UsageServiceStub(self.channel("experiment"))
        return self.call(stub.GetUsage, pb.GetUsageRequest(**fields))

    def waits(self, experiment_id, reason):
        """Its `wait`, once that has this reason, as in "RESOURCES"."""
        wanted = pb.WaitReason.Value(f"WAIT_REASON_{reason}")
        return self.wait_for(experiment_id, lambda status: status.wait.reason == wanted).status.wait

    def list_page(self, **fields):
        return self.call(self.experiments.ListExperiments, pb.ListExperimentsRequest(**fields))

    def list(self, **fields):
        """The experiments of all pages."""
        page = self.list_page(**fields)
        found = [*page.experiments]
        while page.next_page_token:
            page = self.list_page(**fields, page_token=page.next_page_token)
            found += page.experiments
        return [self._seen(experiment) for experiment in found]

    def update(self, experiment_id, spec=None, **fields):
        request = pb.UpdateExperimentRequest(id=experiment_id, **self._source(spec), **fields)
        return self.call(self.experiments.UpdateExperiment, request)

    def batch(self, verb, **fields):
        """`verb` is "Create", "Get" or "Cancel"."""
        name = f"Batch{verb}Experiments"
        return self.call(getattr(self.experiments, name), getattr(pb, f"{name}Request")(**fields))

    def secret(self, verb, **fields):
        """One of the standard methods, as in "Create"."""
        return self._standard("Secret", verb, fields)

    def webhook(self, verb, **fields):
        return self._standard("Webhook", verb, fields)

    def sweep(self, verb, **fields):
        """One of the standard methods, or "Cancel". A `spec` is as for `create`."""
        if "spec" in fields:
            fields |= self._source(fields.pop("spec"))
        return self._standard("Sweep", verb, fields)

    def trials(self, sweep_id):
        stub = pb.SweepServiceStub(self.channel("experiment"))
        trials = list(self.call(stub.ListTrials, pb.ListTrialsRequest(id=sweep_id)).trials)
        self.seen_ids.update(trial.experiment_id for trial in trials)
        return trials

    def wait_sweep(self, sweep_id, timeout=TIMEOUT):
        """The sweep, once it has ended."""

        def get():
            return self.sweep("Get", id=sweep_id)

        wait_until(lambda: get().status.phase in TERMINAL, lambda: f"the end of {get()}", timeout)
        return get()

    def inspect(self, name, experiment_id, **fields):
        """Any call of InspectionService but Exec."""
        stub = pb.InspectionServiceStub(self.channel("experiment"))
        request = getattr(pb, f"{name}Request")(id=experiment_id, **fields)
        return self.call(getattr(stub, name), request)

    def exec(self, experiment_id, *command, **fields):
        """The exit code, the standard output and the standard error."""
        pieces = list(self.inspect("RunCommand", experiment_id, command=command, **fields))
        return (
            pieces[-1].exit_code,
            b"".join(piece.output for piece in pieces),
            b"".join(piece.error_output for piece in pieces),
        )

    def _standard(self, kind, verb, fields):
        name = f"{verb}{kind}{'s' * (verb == 'List')}"
        stub = getattr(pb, f"{kind}ServiceStub")(self.channel("experiment"))
        return self.call(getattr(stub, name), getattr(pb, f"{name}Request")(**fields))

    def cancel(self, experiment_id, **fields):
        request = pb.CancelExperimentRequest(id=experiment_id, **fields)
        return self.call(self.experiments.CancelExperiment, request)

    def cancel_if_unfinished(self, experiment_id):
        try:
            self.cancel(experiment_id)
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.FAILED_PRECONDITION:
                raise

    def delete(self, experiment_id):
        request = pb.DeleteExperimentRequest(id=experiment_id)
        return self.call(self.experiments.DeleteExperiment, request)

    def clone(self, experiment_id, **fields):
        request = pb.CloneExperimentRequest(id=experiment_id, **fields)
        return self._seen(self.call(self.experiments.CloneExperiment, request))

    def resume(self, experiment_id, **fields):
        request = pb.ResumeExperimentRequest(id=experiment_id, **fields)
        return self._seen(self.call(self.experiments.ResumeExperiment, request))

    def create_all(self, *specs, **fields):
        """Creates them in one batch."""
        requests = [pb.CreateExperimentRequest(**self._source(spec)) for spec in specs]
        batch = self.batch("Create", requests=requests, **fields)
        return [self._seen(experiment) for experiment in batch.experiments]

    def curves(self, experiment_id):
        """Each series' name, and its (step, value) points."""
        return {
            series.name: list(zip(series.steps, series.values, strict=True))
            for series in self.metrics(experiment_id).series
        }

    def validate(self, spec, **fields):
        request = pb.ValidateSpecRequest(**self._source(spec), **fields)
        return self.call(self.validator.ValidateSpec, request)

    def wait(self, experiment_id, phase=None, timeout=TIMEOUT):
        """The experiment, once it is in `phase`, or by default once it has ended."""
        wanted = TERMINAL if phase is None else {phase}
        return self.wait_for(experiment_id, lambda status: status.phase in wanted, timeout)

    def wait_for(self, experiment_id, holds, timeout=TIMEOUT):
        """The experiment, once `holds(status)`. Fails at once if it ends otherwise."""

        def look():
            experiment = self.get(experiment_id)
            if holds(experiment.status):
                return experiment
            assert experiment.status.phase not in TERMINAL, f"it ended:\n{experiment.status}"
            return None

        return wait_until(look, lambda: f"a change from:\n{self.get(experiment_id)}", timeout)

    def watch(self, timeout=TIMEOUT, **fields):
        request = pb.WatchExperimentsRequest(**fields)
        return Watch(self.call(self.watcher.WatchExperiments, request, timeout))

    def events(self, experiment_id):
        """All events of an experiment, waiting for it to end."""
        return list(self.watch(experiment_id=experiment_id))

    def stream_logs(self, experiment_id, **fields):
        request = pb.StreamLogsRequest(id=experiment_id, **fields)
        return self.call(self.experiments.StreamLogs, request)

    def logs(self, experiment_id, **fields):
        """The text of each line."""
        stream = self.stream_logs(experiment_id, **fields)
        return [line.text for response in stream for line in response.lines]

    def wait_for_log(self, experiment_id, text, count=1, **fields):
        """Follows an attempt until `count` lines have held `text`. Returns the lines so far."""
        if "attempt" in fields:
            self.wait_for(experiment_id, lambda status: len(status.attempts) >= fields["attempt"])
        lines = []
        stream = self.stream_logs(experiment_id, follow=True, **fields)
        for response in stream:
            lines += [line.text for line in response.lines]
            if sum(text in line for line in lines) >= count:
                stream.cancel()
                return lines
        raise AssertionError(f"the log ended without {count} of {text!r}: {lines}")

    def _source(self, spec):
        if isinstance(spec, str):
            return {"text": spec}
        if isinstance(spec, dict):
            spec = json_format.ParseDict(spec, pb.ExperimentSpec())
            spec.meta.env_vars.update(self.env_vars)
            if self.image and not spec.environment.image:
                spec.environment.image = self.image
            if spec.meta.framework == "Generic" and list(spec.spec) == ["Worker"]:
                spec.meta.framework = self.workers_framework or "Generic"
        return {"spec": spec}

    def _seen(self, experiment):
        if experiment.id:
            self.seen_ids.add(experiment.id)
        return experiment
