"""usage: submit_and_watch.py SPEC_FILE

Submits a spec to the server of SLIPWAY_SERVER with SLIPWAY_TOKEN, and prints each phase and then
the log. Exits with 0 if the job succeeded. The server may restart meanwhile.

It needs grpcio, and on PYTHONPATH the modules that `generate` makes.
"""

import os
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import grpc
from slipway.v1 import event_pb2, experiment_pb2, logs_pb2, watcher_service_pb2
from slipway.v1.experiment_service_pb2 import CreateExperimentRequest
from slipway.v1.experiment_service_pb2_grpc import ExperimentServiceStub
from slipway.v1.watcher_service_pb2_grpc import StatusWatcherServiceStub

SERVER = os.environ["SLIPWAY_SERVER"]
WATCHER = os.environ.get("SLIPWAY_WATCHER", SERVER)
METADATA = [("authorization", f"Bearer {os.environ['SLIPWAY_TOKEN']}")]
FINAL = (
    experiment_pb2.PHASE_SUCCEEDED,
    experiment_pb2.PHASE_FAILED,
    experiment_pb2.PHASE_CANCELLED,
)


def connect(address: str) -> grpc.Channel:
    if ca_file := os.environ.get("SLIPWAY_TLS_CA_FILE"):
        credentials = grpc.ssl_channel_credentials(Path(ca_file).read_bytes())
        return grpc.secure_channel(address, credentials)
    # The token must not cross a network in the clear.
    is_local = address.rpartition(":")[0] in ("localhost", "127.0.0.1", "[::1]")
    plaintext = is_local or os.environ.get("SLIPWAY_PLAINTEXT") == "1"
    if plaintext and os.environ.get("SLIPWAY_TLS") != "1":
        return grpc.insecure_channel(address)
    return grpc.secure_channel(address, grpc.ssl_channel_credentials())


def events(experiment_id: str) -> Iterator[event_pb2.Event]:
    """Each event once and in order, until the experiment ends."""
    watcher = StatusWatcherServiceStub(connect(WATCHER))
    request = watcher_service_pb2.WatchExperimentsRequest(experiment_id=experiment_id)
    while True:
        try:
            for batch in watcher.WatchExperiments(request, metadata=METADATA, wait_for_ready=True):
                for event in batch.events:
                    yield event
                    if event.phase in FINAL or event.type == event_pb2.EVENT_TYPE_DELETED:
                        return
                request.after_sequence = batch.sequence
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            time.sleep(1)


def run(spec: str) -> bool:
    experiments = ExperimentServiceStub(connect(SERVER))
    # With the same request_id, this call can be repeated and never runs the job twice.
    create = CreateExperimentRequest(text=spec, request_id=str(uuid.uuid4()))
    experiment = experiments.CreateExperiment(create, metadata=METADATA, timeout=30)

    phase = experiment.status.phase
    for event in events(experiment.id):
        phase = event.phase
        if event.type != event_pb2.EVENT_TYPE_UPDATED:
            print(experiment_pb2.Phase.Name(phase), flush=True)

    logs = logs_pb2.StreamLogsRequest(id=experiment.id)
    for batch in experiments.StreamLogs(logs, metadata=METADATA, wait_for_ready=True):
        for line in batch.lines:
            print(f"{batch.role}-{batch.index}: {line.text}")
    return phase == experiment_pb2.PHASE_SUCCEEDED


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        sys.exit(0 if run(Path(sys.argv[1]).read_text("utf-8")) else 1)
    except grpc.RpcError as error:
        sys.exit(error.details())
