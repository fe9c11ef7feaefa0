"""The files of a directory that `git add .` would take."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from slipway._errors import InvalidArgumentError, warn

# In a hook these would name another top, and so hide some .gitignore files.
_REPOSITORY_VARIABLES = (
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
)


def list_code(top: Path) -> list[str]:
    """Files and links, sorted, and relative to `top`, which is a resolved path."""
    found = set()
    repositories = [top]
    while repositories:
        repository = repositories.pop()
        for path in _ask_git(repository):
            name = str(path.relative_to(top))
            # The index may still list what was in a directory that a link has replaced.
            if Path(os.path.realpath(path.parent)) != path.parent:
                continue
            if path.is_symlink():
                found.add(name)
                target = path.readlink()
                reached = Path(os.path.normpath(path.parent / target))
                if target.is_absolute() or not reached.is_relative_to(top):
                    warn(f"code: {name} is sent as a link, without {target}")
            elif path.is_file():
                found.add(name)
            elif path != repository and (path / ".git").exists():
                repositories.append(path)
            elif path.is_dir() and not any(path.iterdir()):
                warn(f"code: the submodule {name} is not checked out")
    if not found:
        outer = _repository_of(top)
        rules = f", by the rules of the repository {outer}" if outer else ""
        raise InvalidArgumentError(f"code: {top} holds no file that git would not ignore{rules}")
    return sorted(found)


def _repository_of(directory: Path) -> Path | None:
    folders = (directory, *directory.parents)
    return next((folder for folder in folders if os.path.exists(folder / ".git")), None)


def _ask_git(directory: Path) -> list[Path]:
    """Only git knows all of its rules. Outside a repository, it is lent an empty one."""
    with contextlib.ExitStack() as stack:
        options = []
        if not _repository_of(directory):
            lent = stack.enter_context(tempfile.TemporaryDirectory())
            _git(directory, "init", "--quiet", "--bare", lent)
            options = [f"--git-dir={lent}", "--work-tree=."]
        names = _git(
            directory, *options, "ls-files", "-z", "--cached", "--others", "--exclude-standard"
        )
    return [directory / os.fsdecode(name) for name in names.split(b"\0") if name]


def _git(directory: Path, *arguments: str) -> bytes:
    try:
        result = subprocess.run(
            ["git", *arguments],
            cwd=directory,
            env={k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise InvalidArgumentError(f"code: cannot run git in {directory}: {error}") from None
    said = result.stderr.decode(errors="replace").strip()
    if result.returncode != 0:
        raise InvalidArgumentError(f"code: git cannot list {directory}: {said}")
    if said:
        warn(f"code: git says: {said}")
    return result.stdout
