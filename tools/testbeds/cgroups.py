"""The cluster's own control groups: children of the caller's, so that the
caller's limits still hold and its daemons manage nothing else."""

from dataclasses import dataclass
from pathlib import Path

from testbeds.processes import ClusterError, run, wait_for


@dataclass(frozen=True)
class Hierarchy:
    mount_point: Path
    filesystem: str
    options: str
    # The group that this process is in.
    current: Path


def hierarchies() -> list[Hierarchy]:
    """The mounted hierarchies that this process belongs to."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    found = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        wanted = "cgroup" if controllers else "cgroup2"
        for _, point, filesystem, options, *_ in mounts:
            has_all = set(controllers.split(",")) <= {"", *options.split(",")}
            if filesystem == wanted and has_all:
                current = Path(point) / group.lstrip("/")
                found.append(Hierarchy(Path(point), filesystem, controllers, current))
                break
    return found


def plan(name: str) -> list[Path]:
    """The groups that a cluster of this name would have."""
    mounted = hierarchies()
    if not any("memory" in each.options.split(",") for each in mounted):
        raise ClusterError("the test cluster needs cgroup v1's memory controller")
    return [each.current / name for each in mounted]


def create(groups: list[Path]) -> None:
    for group in groups:
        group.mkdir(exist_ok=True)
        # A new cpuset takes no process until it has CPUs and memory nodes.
        for setting in ("cpuset.cpus", "cpuset.mems"):
            if (group / setting).exists():
                (group / setting).write_text((group.parent / setting).read_text())


def join(groups: list[Path]) -> None:
    for group in groups:
        (group / "cgroup.procs").write_text("0")


def mount_again(mounted: list[Hierarchy]) -> None:
    """In new mount and cgroup namespaces, makes our group the root of each hierarchy."""
    run("mount", "--no-mtab", "-t", "tmpfs", "tmpfs", "/sys/fs/cgroup")
    for each in mounted:
        each.mount_point.mkdir()
        options = each.options or "rw"
        run("mount", "--no-mtab", "-t", each.filesystem, "-o", options, "cgroup", each.mount_point)
        for controller in each.options.split(","):
            alias = each.mount_point.with_name(controller or each.mount_point.name)
            if "=" not in controller and not alias.exists():
                alias.symlink_to(each.mount_point)


def _try_to_remove(group: Path) -> bool:
    try:
        for child in group.iterdir():
            if child.is_dir():
                _try_to_remove(child)
        group.rmdir()
    except OSError:
        return not group.exists()
    return True


def remove(groups: list[Path]) -> None:
    """Removes the groups once their processes, already killed, are gone."""
    wait_for(
        f"the control groups {groups[0].name} to empty",
        lambda: all(_try_to_remove(group) for group in groups),
        seconds=60,
    )
