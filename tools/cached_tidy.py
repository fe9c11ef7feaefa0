"""usage: cached_tidy.py CACHE_DIRECTORY FILE...

Runs clang-tidy in parallel, from the root of the checkout, on the translation units that cover the
given files. A unit is a source, or a batch of them that CMake made. A clean result is remembered
under a hash of all that it depends on, so what is unchanged is not checked again, in this checkout
or any other.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The compile commands are GCC's, and GCC's warnings are the ones that count. Only Clang
# can check locks.
WARNINGS = ["--extra-arg=-Wno-everything", "--extra-arg=-Wthread-safety"]
TIDY = ["clang-tidy-22", "--quiet", "-p", "build", *WARNINGS]
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    names = [os.fsdecode(name) for name in INCLUDE.findall(file.read_bytes())]
    folders = [file.parent, Path(), Path("build/generated")]
    found = [folder / name for name in names for folder in folders if (folder / name).is_file()]
    return [path.resolve().relative_to(ROOT) for path in found]


@functools.cache
def inputs_of(source: Path) -> set[Path]:
    """The source, and each header of the project that it includes, however indirectly."""
    found: set[Path] = set()
    pending = [source]
    while pending:
        if (file := pending.pop()) not in found:
            found.add(file)
            pending += direct_includes(file)
    return found


def compile_commands() -> dict[Path, str]:
    """By source, with no trace of where the checkout lies."""
    commands = {}
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve().relative_to(ROOT)
        root = entry["file"].removesuffix(f"/{source}")
        if any(file.parts[0] != "build" for file in inputs_of(source)):
            commands[source] = entry["command"].replace(root, "")
    return commands


def fingerprint(source: Path, settings: str) -> str:
    digest = hashlib.sha256(settings.encode())
    for file in sorted([*inputs_of(source), Path(".clang-tidy")]):
        # A batch names its sources by their absolute paths.
        text = file.read_bytes().replace(bytes(ROOT), b"")
        digest.update(b"\0%b\0%b" % (bytes(file), text))
    return digest.hexdigest()


def choose_sources(files: list[Path], sources: list[Path]) -> list[Path]:
    """The units that hold the sources among `files`, and one for each header that they lack."""
    chosen: list[Path] = []
    for file in sorted(files, key=lambda file: file.suffix):
        if not any(file in inputs_of(source) for source in chosen):
            chosen += [source for source in sources if file in inputs_of(source)][:1]
    return chosen


def check(source: Path, clean_mark: Path) -> bool:
    result = subprocess.run([*TIDY, str(source)], capture_output=True, text=True, errors="replace")
    if result.returncode == 0:
        clean_mark.touch()
    else:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main(cache: Path, files: list[Path]) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY[0], "--version"], text=True)
    commands = compile_commands()
    marks = {
        source: cache / fingerprint(source, f"{version} {TIDY} {commands[source]}")
        for source in choose_sources(files, sorted(commands))
    }
    stale = {source: mark for source, mark in marks.items() if not mark.exists()}
    print(f"{len(stale)} to check, {len(marks) - len(stale)} unchanged", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, stale.keys(), stale.values()))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
