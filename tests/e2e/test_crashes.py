"""kill -9 at seeded random moments, under load. SLIPWAY_CRASH_SEEDS=1,2,3 tries other seeds."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.checker import History, check
from support.client import insist
from support.deployment import SERVICES
from support.load import Load
from support.search_kills import SEEDS, check_kills_change_nothing

KILLS = 10
USERS = 4


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "victims", [["slipwayd"], *([name] for name in SERVICES), SERVICES], ids="+".join
)
def test_nothing_is_lost_repeated_or_left_behind(deploy, tmp_path, victims, seed):
    deployment = deploy(separate=victims != ["slipwayd"])
    client = deployment.client
    load = Load(deployment.connect(deployment.token), tmp_path, seed)
    chance = random.Random(seed)

    with ThreadPoolExecutor(USERS + 1) as pool:
        subscriber = pool.submit(insist, load.subscribe)
        users = [pool.submit(load.use, user) for user in range(USERS)]
        try:
            for _ in range(KILLS):
                time.sleep(chance.uniform(0, 0.6))
                server = deployment.servers[chance.choice(victims)]
                server.kill()
                time.sleep(chance.uniform(0, 0.1))
                server.start()
            load.stopping.set()
            for user in users:
                user.result()
            load.run("quick", "last", tags=["last"])
            subscriber.result()
        finally:
            load.stopping.set()
            load.client.close()  # After a failure, this frees the threads.

    starts = (tmp_path / "starts").read_text().splitlines()
    check(History(load.acknowledged, client.list(), [load.events], starts))
    deployment.wait_for_no_job_processes()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("separate", [False, True])
def test_kills_change_no_result_of_a_sweep_or_a_pipeline(deploy, separate, seed):
    deployment = deploy(separate=separate)

    def kill(chance):
        deployment.server(chance.choice(["experiment", "experiment", "submitter"])).restart()

    check_kills_change_nothing(deployment, seed, kill)
