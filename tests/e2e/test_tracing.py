"""A caller's trace, in the services' logs."""

from support.identity import log_lines
from support.rest import start_gateway
from support.specs import job

TRACE_ID = "a1" * 16
TRACEPARENT = f"00-{TRACE_ID}-{'b2' * 8}-01"


def traced(server, message):
    return [line for line in log_lines(server, message) if line["trace_id"] == TRACE_ID]


def test_a_trace_passes_through_every_hop(deploy):
    site = deploy("--log-level=debug", separate=True)
    rest = start_gateway(site)
    headers = {"traceparent": TRACEPARENT}

    made = rest.call("POST", "/v1/experiments", job(), headers)
    rest.send("GET", f"/v1/events:watch?experimentId={made['id']}", headers=headers)
    rest.send("GET", f"/v1/experiments/{made['id']}/logs", headers=headers)
    rest.call("GET", f"/v1/experiments/{made['id']}/metrics", headers=headers)

    calls = {
        name: {line["method"].rsplit("/")[-1] for line in traced(server, "call ended")}
        for name, server in site.servers.items()
    }
    assert calls["validator"] == {"ValidateSpec"}
    assert calls["experiment"] >= {"CreateExperiment", "ListEvents", "StreamLogs"}
    assert calls["submitter"] >= {"CheckAttempt", "ReadLogs"}
    assert calls["watcher"] == {"WatchExperiments"}
    assert traced(site.server("experiment"), "audit")[0]["resource"] == made["id"]
    assert traced(site.server("submitter"), "launching")[0]["experiment"] == made["id"]


def test_the_command_line_sends_its_variable_and_a_malformed_one_is_dropped(slipwayd, cli):
    cli.use(slipwayd)
    file = cli.write(job('echo "[$TRACEPARENT]"'))

    for given, got in [(TRACEPARENT, TRACEPARENT), (TRACEPARENT.upper(), ""), ("\n", "")]:
        cli.env["TRACEPARENT"] = given
        assert f"[{got}]" in cli("run", file).stdout
