"""The scenario `slurm-restart`: a crash to the next attempt running, against a bare sbatch."""

import functools
import shlex

from comparison import arguments, restart, slurm_bed, stamps
from support.slurm import Slurm
from support.specs import job


def _start_by_hand(slurm: Slurm, replicas: int) -> float:
    output = slurm.directory.with_name("by-hand.log")
    output.write_text("")
    script = shlex.join(["srun", "--mpi=none", "sh", "-c", restart.STARTING_COMMAND])
    options = ["--parsable", f"--ntasks={replicas}", f"--output={output}", f"--wrap={script}"]
    began = stamps.now()
    job_id = slurm("sbatch", *options).strip()
    running = restart.last_start(lambda: output.read_text().splitlines(), replicas)
    slurm("scancel", job_id)
    slurm.wait_until_idle()
    return running - began


def main() -> None:
    given = arguments.parse()
    with slurm_bed.cluster(given.directory / "bed") as slurm, slurm_bed.slipway(slurm) as slipway:
        by_hand = functools.partial(_start_by_hand, slurm)
        restart.compare("slurm", slipway.client, job, by_hand, 2 if given.quick else 20)


if __name__ == "__main__":
    main()
