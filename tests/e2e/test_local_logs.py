"""The log store, behind the local backend. tests/backend/ has what all backends share."""

from support.api import pb
from support.specs import job


def test_the_cap_keeps_the_start_and_the_end_and_says_what_it_dropped(deploy):
    deployment = deploy("--max-log-size", "64Ki")
    done = deployment.client.run(job("seq 1 100000"))

    responses = list(deployment.client.stream_logs(done.id))

    [gap] = [at for at, response in enumerate(responses) if response.dropped_bytes]
    start, end = (
        [int(line.text) for response in part for line in response.lines]
        for part in (responses[:gap], responses[gap:])
    )
    assert start == list(range(1, len(start) + 1)) and len(start) > 500
    assert end == list(range(end[0], 100001))
    assert responses[gap].drop_reason == pb.DROP_REASON_SIZE_CAP
    files = deployment.data_dir.glob(f"submitter/logs/{done.id}/**/*.log")
    assert 32 << 10 < sum(file.stat().st_size for file in files) <= 64 << 10


def test_a_progress_bar_is_shown_before_its_line_ends(client):
    created = client.create(job(r"printf '\r10%%'; sleep 3600"))

    stream = client.stream_logs(created.id, follow=True)
    [line] = next(response for response in stream if response.lines).lines
    stream.cancel()

    assert (line.text, line.partial) == ("\r10%", True)


def test_a_follower_that_does_not_read_holds_up_neither_the_job_nor_other_readers(client):
    created = client.create(job(r"head -c 40000000 /dev/zero | tr '\0' x; echo; echo end"))
    stalled = client.stream_logs(created.id, follow=True)
    first = next(stalled)

    client.wait(created.id, pb.PHASE_SUCCEEDED)
    assert client.logs(created.id, tail_lines=1) == ["end"]

    size = sum(len(line.text) for response in [first, *stalled] for line in response.lines)
    assert size == 40_000_000 + len("end")


def test_a_damaged_log_says_so_where_the_damage_is(slipwayd, cli):
    done = slipwayd.client.run(job("seq 1 5000"))
    [path] = slipwayd.data_dir.glob(f"submitter/logs/{done.id}/**/*.log")
    with open(path, "r+b") as file:
        file.seek(40960)
        file.write(bytes(4096))
    cli.use(slipwayd)

    shown = cli("logs", done.id)

    assert "bytes of the log are damaged here" in shown.stderr
    assert shown.stdout.endswith(" 5000\n") and "\0" not in shown.stdout
