"""The package's exceptions: one class for each gRPC code that a caller may want to handle."""

import sys
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import FrameType

import grpc
from google.rpc import error_details_pb2, status_pb2

from slipway import v1


class Error(Exception):
    """A call failed, or was refused before it was sent."""

    code = grpc.StatusCode.UNKNOWN


class InvalidArgumentError(Error, ValueError):
    """A bad spec, argument or setting. `violations` has each field that the server refused."""

    code = grpc.StatusCode.INVALID_ARGUMENT
    violations: Sequence[v1.Violation] = ()


class UnauthenticatedError(Error):
    """There is no valid token."""

    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDeniedError(Error):
    """The caller lacks the role."""

    code = grpc.StatusCode.PERMISSION_DENIED


class NotFoundError(Error):
    """It does not exist, has been deleted, or is not the caller's to see."""

    code = grpc.StatusCode.NOT_FOUND


class AlreadyExistsError(Error):
    """The request id was used for another spec."""

    code = grpc.StatusCode.ALREADY_EXISTS


class AbortedError(Error):
    """The etag is stale."""

    code = grpc.StatusCode.ABORTED


class FailedPreconditionError(Error):
    """The present state does not allow the call."""

    code = grpc.StatusCode.FAILED_PRECONDITION


class OutOfRangeError(Error):
    """The server no longer has the events after a watch's sequence: list again."""

    code = grpc.StatusCode.OUT_OF_RANGE


class ResourceExhaustedError(Error):
    """The server is overloaded, a queue is full, or a message is too large."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED
    # The seconds that an overloaded server asks its callers to wait. None for a full queue, which
    # may last for days.
    retry_delay: float | None = None


class UnavailableError(Error):
    """The server stayed out of reach."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceededError(Error, TimeoutError):
    """A `timeout` ran out, or the server did not answer in time."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class SlipwayWarning(UserWarning):
    """Something was accepted, but may not do what its caller expects."""


_CLASS_OF_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def from_rpc_error(failure: grpc.RpcError) -> Error:
    error = _CLASS_OF_CODE.get(failure.code(), Error)(failure.details() or failure.code().name)
    error.code = failure.code()
    bad_request = error_details_pb2.BadRequest()
    retry = error_details_pb2.RetryInfo()
    quota = error_details_pb2.QuotaFailure()
    details = _status_of(failure).details
    if isinstance(error, InvalidArgumentError) and any(d.Unpack(bad_request) for d in details):
        error.violations = [
            v1.Violation(field=each.field, description=each.description)
            for each in bad_request.field_violations
        ]
    if (
        isinstance(error, ResourceExhaustedError)
        and any(detail.Unpack(retry) for detail in details)
        and not any(detail.Unpack(quota) for detail in details)
    ):
        error.retry_delay = retry.retry_delay.ToTimedelta().total_seconds()
    return error


def _status_of(failure: grpc.RpcError) -> status_pb2.Status:
    status = status_pb2.Status()
    for entry in failure.trailing_metadata() or ():
        if entry.key == "grpc-status-details-bin":
            status.ParseFromString(entry.value)
    return status


def warn(message: str) -> None:
    """Issues a SlipwayWarning at the nearest line outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame = frame.f_back
        level += 1
    warnings.warn(message, SlipwayWarning, stacklevel=level)


def show_warnings(experiments: Iterable[v1.Experiment | v1.Sweep]) -> None:
    """Issues what the server has warned of."""
    for experiment in experiments:
        for warning in experiment.warnings:
            warn(f"{warning.field}: {warning.description}")
