"""usage: check_includes.py FILE...

Checks the includes of C++ sources, given from the root of the checkout, against the rules in
docs/reference/design.md. Prints each one that breaks them, and fails if any does.
"""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path, PurePath

# For each part, its folders from low to high. A folder includes none of a higher layer. One that is
# not listed belongs to the nearest above it that is, and "." is the part's own.
LAYERS = {
    "common": ["base", "event net shell spec sqlite yaml", "auth http", "rpc", "client server"],
    "services/experiment": [
        "model",
        "lifecycle scheduler/policy",
        "store",
        "election secrets targets",
        "reconciler retention scheduler sweeps templates webhooks",
        "api",
        ".",
    ],
    "services/submitter": [
        "base",
        "logs",
        "backend",
        "supervisor",
        "backends/kubernetes backends/local backends/slurm core provisioning",
        "api backends",
        "public .",
    ],
    "services/validator": ["tree", "dialects rules", "edits", "public", "."],
}
# Folders of one layer that may not know each other either.
APART = {f"services/submitter/{name}" for name in LAYERS["services/submitter"][4].split()}
# What slipwayd puts together, and the store that the benchmark fills faster than jobs could.
EXCEPTIONS = {
    "services/slipwayd/main.cc": re.compile(r"[\w/]+/(component|store_commands)\.h"),
    "tools/benchmarks/queue_scenarios.cc": re.compile(r"services/experiment/(lifecycle|store)/.*"),
    "tools/benchmarks/size_scenarios.cc": re.compile(r"services/experiment/(lifecycle|store)/.*"),
}
INCLUDE = re.compile(r'#\s*include\s*"((?:common|gateway|services|tests|tools)/[^"]+)"')


def part_of(file: str) -> str:
    names = file.split("/")
    return "/".join(names[:2]) if names[0] in ("services", "tools") else names[0]


def layer_of(file: str) -> tuple[int, str] | None:
    """Its layer, and the listed folder that it belongs to. None if there is no such folder."""
    part = part_of(file)
    inner = PurePath(file).relative_to(part).parent
    for folder in [inner, *inner.parents[:-1]]:
        for layer, names in enumerate(LAYERS[part]):
            if str(folder) in names.split():
                return layer, str(part / folder)
    return None


def problem_with(file: str, header: str) -> str | None:
    own, other = part_of(file), part_of(header)
    if own != other:
        if other == "common" or (file in EXCEPTIONS and EXCEPTIONS[file].fullmatch(header)):
            return None
        if own.startswith("tools/") and header.startswith(f"{other}/public/"):
            return None
        return f"{own} may not include this part of {other}"
    if own not in LAYERS:
        return None
    here, there = layer_of(file), layer_of(header)
    if here is None or there is None:
        return "one of the two folders has no layer in tools/check_includes.py"
    if there[0] > here[0]:
        return f"{there[1]} is above {here[1]}"
    if here != there and {here[1], there[1]} <= APART:
        return f"{here[1]} may not know {there[1]}"
    return None


def find_problems(files: list[str]) -> list[str]:
    problems = []
    folders: dict[str, set[str]] = defaultdict(set)
    for file in files:
        if file.startswith(("examples/", "tests/")):
            continue
        for number, line in enumerate(Path(file).read_text().splitlines(), 1):
            if not (match := INCLUDE.match(line)):
                continue
            if problem := problem_with(file, match[1]):
                problems.append(f"{file}:{number}: {match[1]}: {problem}")
            own, other = str(PurePath(file).parent), str(PurePath(match[1]).parent)
            folders[own] |= {other} - {own}
    try:
        graphlib.TopologicalSorter(folders).prepare()
    except graphlib.CycleError as cycle:
        problems.append("folders include each other: " + " -> ".join(reversed(cycle.args[1])))
    return problems


if __name__ == "__main__":
    sys.exit("\n".join(find_problems(sys.argv[1:])) or None)
