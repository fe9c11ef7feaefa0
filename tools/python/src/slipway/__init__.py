"""Submit and follow distributed training jobs on Slipway.

import slipway

experiment = slipway.Client().submit("job.yaml")
for line in experiment.logs(follow=True):
    print(line)
print(experiment.wait().phase, experiment.metrics())
"""

from slipway import v1
from slipway._client import Client, Listing
from slipway._errors import (
    AbortedError,
    AlreadyExistsError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    OutOfRangeError,
    PermissionDeniedError,
    ResourceExhaustedError,
    SlipwayWarning,
    UnauthenticatedError,
    UnavailableError,
)
from slipway._experiment import Experiment
from slipway._logs import LogLine
from slipway._phase import Phase
from slipway._stubs import Stubs
from slipway._sweep import Sweep
from slipway._watch import Watch

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "Client",
    "DeadlineExceededError",
    "Error",
    "Experiment",
    "FailedPreconditionError",
    "InvalidArgumentError",
    "Listing",
    "LogLine",
    "NotFoundError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "Phase",
    "ResourceExhaustedError",
    "SlipwayWarning",
    "Stubs",
    "Sweep",
    "UnauthenticatedError",
    "UnavailableError",
    "Watch",
    "v1",
]
