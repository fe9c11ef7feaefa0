"""A job on one's own server runs as it would in the shell that submitted it."""

import os
import resource
from pathlib import Path

import psutil
import pytest

from support.api import pb
from support.client import refused
from support.specs import job


def context(**variables):
    entries = [f"{name}={value}".encode() for name, value in variables.items()]
    return pb.LaunchContext(environment=[b"PATH=/usr/bin:/bin", *entries])


def warnings(experiment):
    return "\n".join(f"{each.field}: {each.description}" for each in experiment.warnings)


def test_a_job_has_the_settings_of_its_own_shell_and_not_of_the_first(cli):
    cpus = sorted(os.sched_getaffinity(0))
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]

    def shell(umask, files, niceness, allowed):
        def settings():
            os.umask(umask)
            resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
            os.nice(niceness)
            os.sched_setaffinity(0, allowed)

        return settings

    spec = cli.write(job("echo $(umask) $(ulimit -n) $(nice) $(env -u OMP_NUM_THREADS nproc)"))
    first = cli("run", spec, preexec_fn=shell(0o077, 500, 0, cpus[:1])).stdout
    second = cli("run", spec, preexec_fn=shell(0o002, 900, 3, cpus)).stdout

    assert f"0077 500 {os.nice(0)} 1\n" in first
    assert f"0002 900 {os.nice(0) + 3} {len(cpus)}\n" in second


@pytest.mark.parametrize("storage", [{}, {"storage": {}}], ids=["alone", "with-directories"])
def test_every_job_has_a_job_directory_and_get_says_where(cli, storage):
    cli("run", cli.write(job('echo 7 >"$SLIPWAY_JOB_DIR/model"') | storage))

    shown = dict(line.split(None, 1) for line in cli("get", "test").stdout.splitlines() if line)
    assert shown["Directory"] == str(cli.directory)
    assert (
        Path(shown["Files"], "model").read_text() == cli("outputs", "test", "model").stdout == "7\n"
    )


@pytest.mark.parametrize("framework", ["Generic", "PyTorch"])
def test_no_rank_variable_leaks_in_and_the_caller_is_told(client, framework):
    stale = ["LOCAL_RANK", "SLURM_NTASKS", "OMPI_COMM_WORLD_RANK", "SLIPWAY_HOSTS_PS", "TF_CONFIG"]
    caller = context(**dict.fromkeys([*stale, "RANK", "SLURM_JOB_ID"], "stale"))

    done = client.run(job("env | grep stale", framework=framework), launch_context=caller)

    assert client.logs(done.id) == ["SLURM_JOB_ID=stale"]
    assert ", ".join(sorted([*stale, "RANK"])) in warnings(done)


def test_the_callers_thread_pools_win_over_the_cpu_request(client):
    spec = job("echo $OMP_NUM_THREADS $MKL_NUM_THREADS", roles={"Worker": {"resources": "cpu=1"}})

    done = client.run(spec, launch_context=context(OMP_NUM_THREADS=5))

    assert (client.logs(done.id), warnings(done)) == (["5"], "")


def test_hidden_and_replaced_gpus_are_told_of_and_a_specs_own_choice_is_refused(deploy):
    client = deploy("--local-gpus", "2").client

    done = client.run(job(), launch_context=context(CUDA_VISIBLE_DEVICES=1))
    with refused("INVALID_ARGUMENT") as error:
        client.create(job(meta={"envVars": {"CUDA_VISIBLE_DEVICES": "1"}}))

    assert "spec.Worker.resources: requests no GPU, so the job sees none" in warnings(done)
    assert "your CUDA_VISIBLE_DEVICES=1 is replaced" in warnings(done)
    assert "meta.envVars.CUDA_VISIBLE_DEVICES: is set by Slipway" in error.value.details()


@pytest.mark.parametrize(
    ("process", "field"),
    [
        ({"umask": 0o1000}, "umask"),
        ({"niceness": 20}, "niceness"),
        ({"cpus": [1 << 20]}, "cpus"),
        ({"limits": {"files": pb.ResourceLimit()}}, "limits"),
        ({"limits": {"nofile": pb.ResourceLimit(soft=2, hard=1)}}, "limits.nofile"),
    ],
)
def test_settings_that_no_process_can_have_are_refused(client, process, field):
    with refused("INVALID_ARGUMENT") as error:
        client.create(job(), launch_context={"process": process})

    assert f"launchContext.process.{field}: " in error.value.details()


@pytest.mark.parametrize("cmd", ["{}", "cd /; sleep 0.1; {} | cat; true", "timeout 1h {}"])
def test_the_process_id_is_the_programs(client, cmd):
    created = client.create(job(cmd.format("tail -f /dev/null")))

    def shows_the_program(status):
        pids = [each.pid for each in status.attempts[0].replicas if psutil.pid_exists(each.pid)]
        return any(pid and psutil.Process(pid).name() == "tail" for pid in pids)

    client.wait_for(created.id, shows_the_program)
