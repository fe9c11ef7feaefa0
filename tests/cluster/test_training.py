"""Real frameworks train across pods, with this machine's programs mounted into them."""

import re

import pytest
import yaml

from support.api import pb
from support.cluster import HOST_IMAGE, host_files
from support.history import reasons
from support.paths import ROOT


# The examples ask for most of a small node's CPUs, so they take turns.
@pytest.mark.xdist_group("training")
@pytest.mark.parametrize("example", ["pytorch-digits", "xgboost-digits"])
def test_an_example_trains_across_pods(tenant, example):
    folder = ROOT / "examples" / example
    volumes, mounts = host_files(folder)
    main = {"name": "main", "volumeMounts": mounts, "workingDir": str(folder)}
    patch = {"spec": {"volumes": volumes, "containers": [main]}}
    client = tenant.start("--pod-patch", yaml.safe_dump(patch))
    overrides = [f"environment.image={HOST_IMAGE}", f"meta.namespace={tenant.namespace}"]

    created = client.create((folder / "experiment.yaml").read_text(), overrides=overrides)

    done = client.wait(created.id, timeout=600)
    log = "\n".join(client.logs(created.id, attempt=1))
    assert done.status.phase == pb.PHASE_SUCCEEDED, f"{done.status.message}\n{log}"
    assert reasons(done) == ["UNSPECIFIED"], log
    assert len({replica.pod for replica in done.status.attempts[0].replicas}) == 3
    assert sorted(re.findall(r"rank (\d+) of 3", log)) == ["0", "1", "2"]
    [accuracy] = re.findall(r"test accuracy: ([\d.]+)", log)
    assert float(accuracy) > 0.9
    tenant.wait_until_empty()


@pytest.mark.xdist_group("training")
def test_torchruns_c10d_rendezvous_meets_at_the_masters_address(tenant):
    volumes, mounts = host_files()
    patch = {"spec": {"volumes": volumes, "containers": [{"name": "main", "volumeMounts": mounts}]}}
    client = tenant.start("--pod-patch", yaml.safe_dump(patch))
    # Debian's PyTorch, which knows its own host by fewer names than later ones do.
    cmd = "python3 -m torch.distributed.run --rdzv_backend c10d --rdzv_id a"
    cmd += " --rdzv_endpoint $MASTER_ADDR:$MASTER_PORT --no_python"
    # It fails on Python 3.11 unless it is given these two.
    cmd += " --redirects 1 --tee 1 printenv GROUP_RANK"
    roles = {"Master": 1, "Worker": 1}

    created = client.create(
        tenant.job(cmd, image=HOST_IMAGE, framework="PyTorch", roles=roles, backoffLimit=0)
    )

    client.wait(created.id, pb.PHASE_SUCCEEDED, timeout=600)
    assert {"[default0]:0", "[default0]:1"} <= set(client.logs(created.id))
