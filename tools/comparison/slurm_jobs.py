"""The scenario `slurm`: jobs by a bare sbatch, and the same as experiments."""

import re
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from comparison import arguments, slurm_bed, workload
from comparison.figures import report
from support.deployment import Deployment
from support.slurm import Slurm
from support.specs import job
from support.waiting import wait_until

_SCRIPT = f"srun --mpi=none {workload.COMMAND}"
_CLIENTS = (1, 4, 16)


def _trivial_rate(directory: Path, count: int, clients: int) -> float:
    """No client waits for its job, so every scheduling pass finds the queue full."""
    with slurm_bed.cluster(directory) as slurm:
        options = [f"--output={directory}/%j.log", "--wrap=true"]
        began = time.monotonic()
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(lambda _: slurm("sbatch", *options), range(count)))
        # A job opens its log as it starts. Until the last has, squeue would only take CPU.
        wait_until(lambda: len(list(directory.glob("*.log"))) == count, "all jobs to start")
        slurm.wait_until_idle()
        seconds = time.monotonic() - began
        if (states := Counter(state for _, state in slurm.jobs())).keys() != {"COMPLETED"}:
            sys.exit(f"Slurm's jobs ended so: {dict(states)}")
    return count / seconds


def _measure_trivial(directory: Path, count: int) -> None:
    rate, clients = max(
        (_trivial_rate(directory / f"clients-{each}", count, each), each) for each in _CLIENTS
    )
    name = (
        f"bare jobs of `true` run, {clients} clients, the best of {', '.join(map(str, _CLIENTS))}"
    )
    report("slurm.jobs", name, rate, "/s")


def _submit_bare(slurm: Slurm, end_mark: Path) -> None:
    slurm("sbatch", f"--output={end_mark}.log", f"--wrap={_SCRIPT} && touch {end_mark}")


def _wait_for_file(path: Path) -> None:
    deadline = time.monotonic() + workload.PATIENCE_SECONDS
    while not path.exists():
        if time.monotonic() > deadline:
            sys.exit(f"no job made {path}")
        time.sleep(0.005)


def _measure_one_at_a_time(slurm: Slurm, deployment: Deployment, rounds: int) -> None:
    """Slurm schedules once a second, so the starts are spread evenly over that second."""
    client = deployment.client
    bare, ours = [], []
    for number in range(rounds):
        time.sleep(number / rounds)
        began = time.monotonic()
        _submit_bare(slurm, deployment.directory / f"alone-{number}")
        _wait_for_file(deployment.directory / f"alone-{number}")
        bare.append(time.monotonic() - began)
    for number in range(rounds):
        time.sleep(number / rounds)
        began = time.monotonic()
        client.events(client.create(job(workload.COMMAND)).id)
        ours.append(time.monotonic() - began)
    name = f"one bare job, from sbatch to its end, mean of {rounds}"
    report("slurm.one.bare", name, statistics.mean(bare), "s")
    name = f"one experiment, from its creation to Succeeded, mean of {rounds}"
    report("slurm.one", name, statistics.mean(ours), "s")


def _run_bare(slurm: Slurm, directory: Path, count: int) -> float:
    began = time.monotonic()
    for number in range(count):
        _submit_bare(slurm, directory / f"bare-{number}")
    for number in range(count):
        _wait_for_file(directory / f"bare-{number}")
    return time.monotonic() - began


def _messages(slurm: Slurm) -> Counter[str]:
    """The controller's own count of the messages that it has got, by type."""
    counts = re.findall(r"^\s+([A-Z_]+) +\( *\d+\) count:(\d+) +ave", slurm("sdiag"), re.MULTILINE)
    return Counter({name: int(count) for name, count in counts if name != "REQUEST_STATS_INFO"})


def _commands(deployment: Deployment) -> Counter[str]:
    """How often the submitter has run each of Slurm's commands."""
    runs: Counter[str] = Counter()
    for name, count in deployment.server("submitter").metrics().items():
        if "slurm_commands" in name:
            runs[name.split('"')[1]] += int(count)
    return runs


def _measure_all_at_once(slurm: Slurm, deployment: Deployment, count: int) -> None:
    at_first = _messages(slurm)
    bare = _run_bare(slurm, deployment.directory, count)
    slurm.wait_until_idle()
    between, earlier_commands = _messages(slurm), _commands(deployment)
    ours = workload.run_all(deployment.client, job(workload.COMMAND), count)
    messages = _messages(slurm) - between

    report("slurm.bare", f"{count} bare jobs at once, until all have ended", bare, "s")
    report("slurm.experiments", f"{count} experiments at once, until all have ended", ours, "s")
    report("slurm.added", "  added for each", (ours - bare) / count * 1000, "ms")
    for name, runs in sorted((_commands(deployment) - earlier_commands).items()):
        report(f"slurm.commands.{name}", f"runs of {name} for each experiment", runs / count, "")
    name = "messages to the controller for each"
    report("slurm.messages.bare", f"{name} bare job", (between - at_first).total() / count, "")
    report("slurm.messages", f"{name} experiment", messages.total() / count, "")
    for name, calls in messages.most_common():
        report(f"slurm.messages.{name}", f"  {name}", calls / count, "")


def main() -> None:
    given = arguments.parse()
    rounds, count = (2, 20) if given.quick else (20, 1000)
    _measure_trivial(given.directory, count // 2)
    with slurm_bed.cluster(given.directory / "bed") as slurm, slurm_bed.slipway(slurm) as slipway:
        _measure_one_at_a_time(slurm, slipway, rounds)
        _measure_all_at_once(slurm, slipway, count)
        if (attempts := workload.check_all_succeeded(slipway.client)) != rounds + count:
            sys.exit(f"{rounds + count} experiments took {attempts} attempts")


if __name__ == "__main__":
    main()
