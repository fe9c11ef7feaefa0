"""Packs a directory for UploadSnapshot. Equal files give equal bytes, which are stored once."""

import gzip
import io
import os
import stat
import tarfile
from pathlib import Path

from slipway._code_listing import list_code
from slipway._errors import InvalidArgumentError
from slipway._settings import StrPath

# The server's limits, as in common/spec/snapshot.h.
_MAX_FILES = 50_000
_MAX_UNPACKED_BYTES = 256 << 20
_MAX_ARCHIVE_BYTES = 15 << 20


def pack_code(directory: StrPath) -> bytes:
    top = Path(directory).resolve()
    if not top.is_dir():
        raise InvalidArgumentError(f"code: {os.fspath(directory)} is not a directory")
    try:
        return _pack(top, list_code(top))
    except OSError as error:
        raise InvalidArgumentError(f"code: {error}; name what is not code in .gitignore") from None


def _pack(top: Path, names: list[str]) -> bytes:
    sizes = {name: (top / name).lstat().st_size for name in names}

    def excess(what: str) -> InvalidArgumentError:
        largest = max(sizes, key=sizes.__getitem__)
        return InvalidArgumentError(
            f"code: {top} holds more than {what}; the largest file is {largest}, with "
            f"{sizes[largest]} bytes. Name data, models and environments in .gitignore"
        )

    if len(names) > _MAX_FILES:
        raise excess(f"{_MAX_FILES} files")
    if sum(sizes.values()) > _MAX_UNPACKED_BYTES:
        raise excess(f"{_MAX_UNPACKED_BYTES >> 20} MiB")
    packed = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.GNU_FORMAT) as archive,
    ):
        for name in names:
            _add(archive, top / name, name)
            if packed.tell() > _MAX_ARCHIVE_BYTES:
                break
    if packed.tell() > _MAX_ARCHIVE_BYTES:
        raise excess(f"{_MAX_ARCHIVE_BYTES >> 20} MiB, compressed")
    return packed.getvalue()


def _add(archive: tarfile.TarFile, path: Path, name: str) -> None:
    entry = tarfile.TarInfo(name)
    if path.is_symlink():
        entry.type = tarfile.SYMTYPE
        entry.linkname = os.readlink(path)
        archive.addfile(entry)
        return
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        entry.size = status.st_size
        entry.mode = 0o755 if status.st_mode & stat.S_IXUSR else 0o644
        archive.addfile(entry, file)
