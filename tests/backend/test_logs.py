"""The output of replicas."""

from support.api import pb
from support.specs import FOREVER, job


def output(responses):
    """The bytes that one replica wrote."""
    return b"".join(
        (line.raw or line.text.encode()) + (b"" if line.partial else b"\n")
        for response in responses
        for line in response.lines
    )


def numbers(first, last):
    return [str(number) for number in range(first, last + 1)]


def test_logs_are_kept_by_role_and_index(client):
    cmd = 'echo "$SLIPWAY_ROLE $SLIPWAY_INDEX"'

    done = client.run(job(cmd, roles={"Reader": 1, "Trainer": 2}))

    by_replica = {
        (each.role, each.index, each.attempt): output([each])
        for each in client.stream_logs(done.id)
        if each.lines
    }
    assert by_replica == {
        ("Reader", 0, 1): b"reader 0\n",
        ("Trainer", 0, 1): b"trainer 0\n",
        ("Trainer", 1, 1): b"trainer 1\n",
    }
    assert sorted(client.logs(done.id, role="TRAINER")) == ["trainer 0", "trainer 1"]
    assert client.logs(done.id, role="trainer", index=0) == ["trainer 0"]


def test_standard_output_and_error_are_both_kept(client):
    done = client.run(job("echo out; echo error >&2"))

    assert sorted(client.logs(done.id)) == ["error", "out"]


def test_a_plain_request_gets_the_bytes_as_they_were_written(client):
    done = client.run(job(r"seq 1 50000; printf 'a\377\n\nno end'"))

    plain = list(client.stream_logs(done.id, plain=True))

    written = "\n".join(numbers(1, 50000)).encode() + b"\na\xff\n\nno end"
    assert b"".join(each.output for each in plain) == written
    assert not any(each.lines for each in plain)


def test_a_follower_from_the_start_gets_every_line_once_and_an_end(client):
    created = client.create(job("seq 1 10000; sleep 1; seq 10001 20000"))

    assert client.logs(created.id, follow=True) == numbers(1, 20000)


def test_a_follower_sees_output_while_the_job_runs(client):
    created = client.create(job(FOREVER))

    assert client.wait_for_log(created.id, "started") == ["started"]
    client.wait(created.id, pb.PHASE_RUNNING)
    assert client.logs(created.id) == ["started"]


def test_tail_gives_the_last_lines_of_each_replica(client):
    done = client.run(job("seq 1 5000", roles={"Worker": 2}))

    assert sorted(client.logs(done.id, tail_lines=2)) == ["4999", "4999", "5000", "5000"]
    assert client.logs(done.id, tail_lines=0) == []
    assert client.logs(done.id, index=1, tail_lines=9999) == numbers(1, 5000)


def test_a_broken_stream_resumes_from_its_offset(client):
    created = client.create(job("seq 1 3; sleep 1; seq 4 6"))
    stream = client.stream_logs(created.id, follow=True)
    first = next(response for response in stream if response.lines)
    stream.cancel()

    position = pb.LogPosition(role=first.role, index=first.index, offset=first.offset)
    rest = client.logs(created.id, follow=True, after=[position])

    assert [line.text for line in first.lines] + rest == numbers(1, 6)


def test_any_bytes_come_back_as_they_were_written(client):
    done = client.run(job(r"printf 'caf\303\251\n\377\376\000bad\n\n10%%\r20%%\nno line feed'"))

    responses = list(client.stream_logs(done.id))

    written = b"caf\xc3\xa9\n\xff\xfe\0bad\n\n10%\r20%\nno line feed"
    # A container runtime may end the last line.
    assert output(responses) in (written, written + b"\n")
    assert client.logs(done.id)[:2] == ["café", "\ufffd\ufffd\0bad"]


def test_a_very_long_line_is_kept_whole(client):
    done = client.run(job(r"head -c 3000000 /dev/zero | tr '\0' x; echo"))

    assert output(client.stream_logs(done.id)) == b"x" * 3_000_000 + b"\n"
