"""What a job asks Slurm for, and what it is told while it waits."""

import itertools
import re

import pytest

from support.api import pb
from support.client import refused
from support.history import reasons
from support.server import refusal
from support.slurm import WHOLE_NODE
from support.specs import FOREVER, job
from support.waiting import wait_until

WHERE = 'echo "$(hostname) $SLURM_JOB_ID gpus=$CUDA_VISIBLE_DEVICES"'


def waits(client, experiment_id, words):
    return client.wait_for(experiment_id, lambda status: words in status.message).status


def test_roles_of_different_sizes_get_one_allocation_and_reach_each_other(slurm, on_slurm):
    client = on_slurm(slurm).client
    serve = """python3 -c 'import os, socket
server = socket.create_server(("", int(os.environ["SLIPWAY_HOSTS_SERVER"].split(":")[1])))
print(sorted(server.accept()[0].recv(9).decode() for _ in range(2)))'"""
    call = (
        "until echo -n $SLIPWAY_INDEX >/dev/tcp/${SLIPWAY_HOSTS_SERVER/:/\\/}; do sleep 0.1; done"
    )
    roles = {
        "caller": {
            "replicas": 2,
            "resources": "cpu=1500m,memory=1Gi,gpu=2",
            "cmd": f"{WHERE}; {{ {call}; }} 2>/dev/null",
        },
        "server": {"cmd": f"{WHERE}; {serve}"},
    }

    done = client.run(job(roles=roles))

    first, second, server = done.status.attempts[0].replicas
    assert {first.node, second.node, server.node} == {"n1", "n2", "n3"}
    [where, heard] = client.logs(done.id, role="server")
    assert (where.split()[::2], heard) == ([server.node, "gpus="], "['0', '1']")
    assert client.logs(done.id, role="caller", index=1)[0].split()[::2] == [second.node, "gpus=0,1"]
    slurm.wait_until_idle()
    [lead, part] = slurm.jobs(done.id, "HetJobID", "NumTasks", "cpus-per-task", "MinMemory")
    assert lead[1:5] == ("COMPLETED", lead[0], "1", "1")
    assert part[1:] == ("COMPLETED", lead[0], "2", "2", "520M")


def test_exec_and_top_reach_each_size_of_replica_and_top_needs_no_controller(own_slurm, on_slurm):
    slurm = own_slurm()
    client = on_slurm(slurm).client
    roles = {"large": {"replicas": 2, "resources": WHOLE_NODE}, "small": 1}
    running = client.wait(client.create(job(FOREVER, roles=roles)).id, pb.PHASE_RUNNING)

    for each in running.status.attempts[0].replicas:
        told = client.exec(running.id, "hostname", replica=f"{each.role}-{each.index}")
        assert told == (0, f"{each.node}\n".encode(), b"")
    slurm.stop("controller")
    measured = client.inspect("GetResourceUse", running.id).replicas
    slurm.start("controller")

    assert [each.use.memory_bytes > 0 for each in measured] == [True] * 3


def test_replicas_that_share_a_node_have_their_own_gpus_and_ports(slurm, on_slurm):
    client = on_slurm(slurm).client
    cmd = f"{WHERE}; echo $SLIPWAY_HOSTS_WORKER"
    spec = job(cmd, roles={"Worker": {"replicas": 2, "resources": "gpu=1"}})

    done = client.run(spec | {"slurm": {"constraint": "large"}})

    (first, hosts), (second, _) = (client.logs(done.id, index=index) for index in (0, 1))
    assert {first.split()[2], second.split()[2]} == {"gpus=0", "gpus=1"}
    assert re.fullmatch(r"n1:(\d+),n1:(?!\1)\d+", hosts)


def test_the_specs_choices_win_over_the_targets_within_what_it_allows(slurm, on_slurm):
    allowed = ["--slurm-allowed-partitions=urgent", "--slurm-allowed-features=small"]
    client = on_slurm(slurm, "--slurm-partition=brief", "--slurm-account=lab", *allowed).client

    plain = client.run(job())
    chosen = client.run(job() | {"slurm": {"partition": "urgent", "constraint": "small*1"}})

    fields = ("Partition", "Account", "Feature")
    assert slurm.jobs(plain.id, *fields)[0][2:] == ("brief", "lab", "(null)")
    assert slurm.jobs(chosen.id, *fields)[0][2:] == ("urgent", "lab", "small*1")
    for field, value, words in [
        ("partition", "urgent,main", '"main" is not allowed on this target; write brief or urgent'),
        ("constraint", "small|large", '"large" is not allowed'),
        ("account", "a\n#SBATCH --uid=0", "is not allowed; write a name of letters"),
    ]:
        with refused("INVALID_ARGUMENT") as caught:
            client.create(job() | {"slurm": {field: value}})
        assert f"slurm.{field}: " in caught.value.details() and words in caught.value.details()


def test_the_time_limit_follows_the_deadline_within_the_partitions(slurm, on_slurm):
    client = on_slurm(slurm).client

    ended = [client.run(job(activeDeadlineSeconds=seconds)) for seconds in (600, 86400)]

    assert [slurm.jobs(each.id, "TimeLimit")[0][2] for each in ended] == ["14:00", "2:00:00"]


def test_the_servers_variables_are_no_options_and_slurms_do_not_rewire_the_job(slurm, on_slurm):
    client = on_slurm(slurm, SBATCH_PARTITION="none", SQUEUE_STATES="bad", HIDDEN="1").client
    caller = [b"PATH=/bin", b"MINE=1", b"SLURM_JOB_ID=0", b"SLURM_NNODES=9"]

    done = client.run(job("env"), launch_context={"environment": caller})

    env = dict(line.split("=", 1) for line in client.logs(done.id) if "=" in line)
    assert (env["PATH"], env["MINE"], env["SLURM_JOB_ID"]) == ("/bin", "1", slurm.job_of(done.id))
    assert not {"HIDDEN", "SLURM_NNODES", "SLURM_NTASKS", "SLURM_PROCID"} & env.keys()


def test_render_prints_a_script_that_slurm_takes_and_that_holds_no_text_of_the_user(slurm, cli):
    roles = {"Master": {"resources": "cpu=2"}, "Worker": {"replicas": 2, "resources": "gpu=1"}}
    spec = job(
        "mine\n#SBATCH --mine", framework="PyTorch", roles=roles, activeDeadlineSeconds=3600
    ) | {"slurm": {"partition": "urgent"}, "environment": {"image": "mine"}}
    spec["meta"] |= {"name": "mine", "envVars": {"mine": "mine"}}

    script = cli("render", cli.write(spec), "--backend", "slurm").stdout

    assert script.startswith("#!/bin/sh\n") and "mine" not in script
    assert script.count("#SBATCH --partition=urgent\n#SBATCH --time=64\n") == 2
    (cli.directory / "script").write_text(script)
    slurm("sbatch", "--test-only", cli.directory / "script")


def test_a_dry_run_asks_slurm_and_submits_nothing(slurm, on_slurm):
    client = on_slurm(slurm).client
    before = slurm.jobs()

    client.create(job(roles={"Worker": {"resources": "gpu=2"}}), validate_only=True)
    with refused("INVALID_ARGUMENT") as caught:
        client.create(job(roles={"Worker": {"resources": "gpu=3"}}), validate_only=True)

    assert "Slurm would refuse the job, which needs 1 CPU and 3 GPUs" in caught.value.details()
    assert "Requested node configuration is not available" in caught.value.details()
    assert {each[0] for each in slurm.jobs()} <= {each[0] for each in before}


@pytest.mark.parametrize(
    ("task", "placement", "words"),
    [
        ({}, {"partition": "none"}, "Slurm refused the job: invalid partition specified: none"),
        ({"replicas": 60}, {}, "asks for more than its partition has (PartitionConfig)"),
    ],
    ids=["at once", "as a reason"],
)
def test_a_job_that_can_never_start_fails_and_leaves_the_queue(
    slurm, on_slurm, task, placement, words
):
    client = on_slurm(slurm).client

    failed = client.run(job(roles={"Worker": task}) | {"slurm": placement}, expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["REJECTED"] and words in failed.status.message
    slurm.wait_until_idle()


def test_a_wait_gives_slurms_reason_and_its_estimate(slurm, on_slurm):
    client = on_slurm(slurm).client
    everything = job(FOREVER, roles={"Worker": {"replicas": 3, "resources": WHOLE_NODE}})
    client.wait(client.create(everything).id, pb.PHASE_RUNNING)

    created = client.create(everything)
    waits(client, created.id, "(Resources)")

    assert re.fullmatch(
        rf"Slurm job {slurm.job_of(created.id)} waits for other jobs to leave room \(Resources\); "
        r"it needs 3 CPUs and 6 GPUs; Slurm expects it to start by [-\d]+ [:\d]+ UTC",
        waits(client, created.id, "Slurm expects").message,
    )
    slurm("scontrol", "uhold", slurm.job_of(created.id))
    waits(client, created.id, "is held until someone runs `scontrol release` (JobHeldUser)")


def test_one_squeue_serves_all_jobs_and_slows_while_nothing_changes(slurm, on_slurm):
    slurm.stand_in("squeue", 'date +%s.%N >>$HERE/calls; exec $REAL "$@"')
    deployment = on_slurm(slurm)
    client = deployment.client
    for created in [client.create(job(FOREVER)) for _ in range(10)]:
        client.wait(created.id, pb.PHASE_RUNNING)

    def gaps():
        times = [float(each) for each in (slurm.stand_ins / "calls").read_text().split()]
        return [later - earlier for earlier, later in itertools.pairwise(times)]

    wait_until(lambda: min(gaps()[-2:], default=0) >= 3, "the slowest pace")

    assert min(gaps()) >= 0.2
    metrics = deployment.server("submitter").metrics()
    assert metrics['slipway_slurm_commands_total{command="sbatch"}'] == 10
    assert metrics['slipway_slurm_commands_total{command="srun"}'] == 1  # For its help text.


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--slurm-partition=a b", "is not allowed; write names of letters"),
        ("--slurm-containers=docker", "--slurm-containers: must be auto, pyxis, apptainer or none"),
        ("--slurm-max-time=5s", "--slurm-max-time: must be 1m or more"),
        ("--slurm-max-time=1h", "sbatch is not on PATH"),
    ],
)
def test_a_server_with_bad_settings_does_not_start(tmp_path, monkeypatch, flag, words):
    monkeypatch.setenv("PATH", str(tmp_path))

    assert words in refusal("slipwayd", tmp_path, "--backend=slurm", flag)
