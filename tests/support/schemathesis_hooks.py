"""Teaches Schemathesis the gateway's streams, and that a request has one source of its spec.

Schemathesis loads this file in its own interpreter. The tests do not import it.
"""

import copy
import functools
import os
import re

import schemathesis

STREAMS = ("StreamLogs", "WatchExperiments")
FINISHED = os.environ["SLIPWAY_FINISHED_IDS"].split()
FOLLOW = re.compile(r"(?<=[?&])follow=(1|t|true|y|yes)(?=&|$)", re.IGNORECASE)


def name_of(case):
    return case.operation.definition.raw["operationId"]


def is_json_stream(response):
    return response.status_code == 200 and "json" in str(response.headers.get("content-type"))


def keep_first_line(response, **_):
    if is_json_stream(response):
        response._content = response.raw.readline()
        response.close()


def prepare_stream(case, request):
    """A watch has no end, and neither has the followed log of a job that never starts."""
    if "Last-Event-ID" in request.headers:
        request.headers["Accept"] = "text/event-stream"
    if name_of(case) == "WatchExperiments":
        request.register_hook("response", keep_first_line)
    elif case.path_parameters.get("id") not in FINISHED:
        request.url = FOLLOW.sub("follow=false", request.url)
    return request


@schemathesis.hook
def before_call(context, case, kwargs):
    # `auth` is how `requests` lets a caller edit a finished request. An edit of the case would
    # make Schemathesis forget what it meant the case to show.
    if name_of(case) in STREAMS:
        kwargs["auth"] = functools.partial(prepare_stream, case)


@schemathesis.hook
def map_case(context, case):
    """A body with a spec as text and another source too would never get past the gateway."""
    if isinstance(case.body, dict) and str(case.body.get("text")).startswith('{"meta"'):
        case.body = {k: v for k, v in case.body.items() if k not in ("spec", "requests")}
    return case


@schemathesis.check
def stream_schema_conformance(context, response, case):
    """Stands for response_schema_conformance, and applies it to each line."""
    if name_of(case) not in STREAMS:
        return
    contents = response.content.splitlines() if is_json_stream(response) else [response.content]
    for content in contents:
        line = copy.copy(response)
        line.content = content
        line.clear_cache()
        case.operation.validate_response(line, case=case)
