"""The scenario `ray`: Ray Jobs runs `true`."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from comparison import arguments, isolation, ray_cluster
from comparison.figures import percentile, report

# Seldom enough to cost Ray little. The wait adds nothing to a figure: see `_run_true`.
_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 120
# Its first workers are still starting when the API answers.
_SETTLING_SECONDS = 4
_CLIENTS_A_CORE = (1, 2, 4)


def _run_true() -> float:
    """Returns when the job succeeded by Ray's own record, on the clock of `time.time`."""
    job_id = ray_cluster.call_jobs_api(body={"entrypoint": "true"})["submission_id"]
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (job := ray_cluster.call_jobs_api(job_id))["status"] != "SUCCEEDED":
        if job["status"] not in ("PENDING", "RUNNING") or time.monotonic() > deadline:
            raise SystemExit(f"a Ray job is {job['status']}: {job['message']}")
        time.sleep(_POLL_SECONDS)
    return float(job["end_time"]) / 1000


def _latency_millis() -> float:
    began = time.time()
    return (_run_true() - began) * 1000


def _job_rate(clients: int, seconds: float) -> float:
    """Each client runs job after job for `seconds`, and its last one to the end."""
    began = time.time()

    def run_client(_: int) -> list[float]:
        ends = [_run_true()]
        while time.time() < began + seconds:
            ends.append(_run_true())
        return ends

    with ThreadPoolExecutor(clients) as pool:
        ends = [end for each in pool.map(run_client, range(clients)) for end in each]
    return len(ends) / (max(ends) - began)


def _warm_up(directory: Path) -> None:
    """Starts another Ray and ends it, so that the timed start reads no program from the disk."""
    code = "import sys; from comparison import isolation, ray_cluster;"
    code += "from pathlib import Path; isolation.prepare(); ray_cluster.start(Path(sys.argv[1]))"
    directory.mkdir()
    subprocess.run(isolation.command([sys.executable, "-c", code, str(directory)]), check=True)


def main() -> None:
    given = arguments.parse()
    directory, quick = given.directory, given.quick
    isolation.prepare()
    if not quick:
        _warm_up(directory / "warm-up")
    report(
        "ray.start", "start to a Jobs API that answers", ray_cluster.start(directory) * 1000, "ms"
    )

    time.sleep(_SETTLING_SECONDS)
    sizes = ray_cluster.process_megabytes()
    report("ray.memory", f"idle PSS of its {len(sizes)} processes, after start", sum(sizes), "MB")

    # The first job pays for what Ray loads only when needed.
    _run_true()
    samples = [_latency_millis() for _ in range(1 if quick else 11)]
    name = f"submit to Succeeded, back to back, p50 of {len(samples)}"
    report("ray.latency", name, percentile(samples, 0.5), "ms")

    cores = len(os.sched_getaffinity(0))
    tried = [cores] if quick else [cores * each for each in _CLIENTS_A_CORE]
    rate, clients = max((_job_rate(each, 0 if quick else 8), each) for each in tried)
    name = f"jobs run to Succeeded, {clients} clients, the best of {', '.join(map(str, tried))}"
    report("ray.jobs", name, rate, "/s")


if __name__ == "__main__":
    main()
