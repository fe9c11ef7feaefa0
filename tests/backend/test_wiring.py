"""What a replica is started with: its command and its variables."""

import json

import pytest

from support.specs import FOREVER, job

AWKWARD = r"""a  b $HOME $(HOME) $$ $$(x) `id` "q" \n \\ %s * ; # é 数"""


def environments(client, framework, roles):
    """The variables of each replica, by role and index. All replicas run until all have told."""
    created = client.create(job(f"env; {FOREVER}", framework=framework, roles=roles))
    found = {}
    for role, replicas in roles.items():
        for index in range(replicas):
            lines = client.wait_for_log(created.id, "started", role=role, index=index)
            found[role, index] = dict(line.split("=", 1) for line in lines if "=" in line)
    return created.id, found


def test_every_replica_knows_itself_and_its_peers(client):
    experiment_id, found = environments(client, "Generic", {"learner": 1, "Actor": 2})

    for (role, index), env in found.items():
        assert env["SLIPWAY_EXPERIMENT_ID"] == env["JOB_ID"] == experiment_id
        assert (env["SLIPWAY_ROLE"], env["SLIPWAY_INDEX"]) == (role.lower(), str(index))
        assert env["SLIPWAY_ATTEMPT"] == "1"
    [(learners, actors)] = {
        (env["SLIPWAY_HOSTS_LEARNER"], env["SLIPWAY_HOSTS_ACTOR"]) for env in found.values()
    }
    assert (len(learners.split(",")), len(actors.split(","))) == (1, 2)
    assert len({learners, *actors.split(",")}) == 3


@pytest.mark.parametrize("framework", ["PyTorch", "XGBoost"])
@pytest.mark.parametrize("roles", [{"Master": 1, "Worker": 2}, {"Worker": 3}], ids=str)
def test_ranks_count_from_the_master(client, framework, roles):
    _, found = environments(client, framework, roles)

    assert [env["RANK"] for env in found.values()] == ["0", "1", "2"]
    assert {env["WORLD_SIZE"] for env in found.values()} == {"3"}
    [(host, port)] = {(env["MASTER_ADDR"], env["MASTER_PORT"]) for env in found.values()}
    assert host and int(port) > 0


def test_torchrun_gets_its_settings(client):
    cmd = "echo $PET_NODE_RANK $PET_NNODES $PET_NPROC_PER_NODE $WORLD_SIZE"
    cmd += '; [ "$PET_MASTER_ADDR:$PET_MASTER_PORT" = "$MASTER_ADDR:$MASTER_PORT" ]'
    task = {"nprocPerNode": 4}

    done = client.run(job(cmd, framework="PyTorch", roles={"Master": task, "Worker": task}))

    assert client.logs(done.id, role="Master") == ["0 2 4 8"]
    assert client.logs(done.id, role="Worker") == ["1 2 4 8"]


@pytest.mark.parametrize(
    ("cmd", "env_vars", "expected"),
    [
        ("", {}, "1 1 1"),
        ("", {"MKL_NUM_THREADS": "3"}, "1 3 1"),
        ("", {"OMP_NUM_THREADS": "3"}, "3"),
        ("export OMP_NUM_THREADS=3; ", {}, "3"),
    ],
)
def test_thread_pools_follow_the_cpu_request_unless_they_are_set(client, cmd, env_vars, expected):
    cmd += "echo $OMP_NUM_THREADS $MKL_NUM_THREADS $OPENBLAS_NUM_THREADS"

    done = client.run(job(cmd, roles={"Worker": {"resources": "cpu=10m", "envVars": env_vars}}))

    assert client.logs(done.id) == [expected]


def test_accelerate_launch_gets_the_jobs_flags_before_the_users_own(client):
    command = ["env", "sh", "-c", 'echo "$@"', "accelerate", "launch", "--multi_gpu", "a b.py"]

    done = client.run(
        job(framework="PyTorch", roles={"Worker": {"replicas": 2, "command": command}})
    )

    [line] = client.logs(done.id, index=1)
    assert line.startswith("launch --num_machines 2 --num_processes 2 --machine_rank 1 ")
    assert line.endswith(" standard --multi_gpu a b.py")


def test_tf_config_describes_the_cluster_and_the_task(client):
    roles = {"Chief": 1, "Ps": 1, "Worker": 2}

    _, found = environments(client, "TensorFlow", roles)

    configs = {replica: json.loads(env["TF_CONFIG"]) for replica, env in found.items()}
    cluster = configs["Chief", 0]["cluster"]
    assert {role: len(hosts) for role, hosts in cluster.items()} == {
        role.lower(): replicas for role, replicas in roles.items()
    }
    assert len({host for hosts in cluster.values() for host in hosts}) == 4
    for (role, index), config in configs.items():
        assert config["cluster"] == cluster
        assert config["task"] == {"type": role.lower(), "index": index}


def test_a_lone_tensorflow_replica_has_no_tf_config(client):
    _, found = environments(client, "TensorFlow", {"Worker": 1})

    assert "TF_CONFIG" not in found["Worker", 0]


def test_cmd_reaches_one_shell_byte_for_byte(client):
    done = client.run(job(f"cat <<'END'\n{AWKWARD}\n\t'indented' \nEND\n"))

    assert client.logs(done.id) == [AWKWARD, "\t'indented' "]


def test_command_reaches_no_shell(client):
    done = client.run(job(roles={"Worker": {"command": ["printf", "<%s>\\n", AWKWARD, "", "-x"]}}))

    assert client.logs(done.id) == [f"<{AWKWARD}>", "<>", "<-x>"]


def test_variables_arrive_as_written_and_a_tasks_own_win(client):
    shared = {"TEXT": AWKWARD, "WHO": "everyone"}
    roles = {"a": 1, "b": {"envVars": {"WHO": "only b"}}}
    spec = job('printf "%s\\n" "$TEXT" "$WHO"', roles=roles, meta={"envVars": shared})

    done = client.run(spec)

    assert client.logs(done.id, role="a") == [AWKWARD, "everyone"]
    assert client.logs(done.id, role="b") == [AWKWARD, "only b"]


def test_a_job_does_not_inherit_the_token(slipwayd, client):
    done = client.run(job("env"))

    lines = client.logs(done.id)
    assert f"JOB_ID={done.id}" in lines
    assert not [line for line in lines if slipwayd.token in line]
