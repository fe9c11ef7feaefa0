"""Archives of snapshots, as another client than the CLI would make them."""

import io
import tarfile


def entry(name, kind, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info


def archive(files, *entries, mode="w:gz"):
    """`entries` come first. `files` maps a path to the text of a program."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as tar:
        for each in entries:
            tar.addfile(each)
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.mode = len(text.encode()), 0o755
            tar.addfile(info, io.BytesIO(text.encode()))
    return packed.getvalue()
