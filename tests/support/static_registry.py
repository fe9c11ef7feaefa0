"""The files of an image registry that holds one image, for any server of static files."""

import gzip
import hashlib
import io
import json
import tarfile


def _layer(files, links):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            archive.addfile(entry, io.BytesIO(content))
        for name, target in links.items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry)
    return packed.getvalue()


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def write_image(root, name, tag, files, links, config):
    """`files` maps paths to bytes, `links` paths to targets. `config` is the image's own."""
    blobs, manifests = (root / "v2" / name / each for each in ("blobs", "manifests"))
    for directory in (blobs, manifests):
        directory.mkdir(parents=True)

    def blob(kind, content):
        (blobs / _digest(content)).write_bytes(content)
        kind = f"application/vnd.oci.image.{kind}"
        return {"mediaType": kind, "digest": _digest(content), "size": len(content)}

    layer = _layer(files, links)
    layers = {"type": "layers", "diff_ids": [_digest(layer)]}
    about = {"architecture": "amd64", "os": "linux", "config": config, "rootfs": layers}
    manifest = {
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": blob("config.v1+json", json.dumps(about).encode()),
        "layers": [blob("layer.v1.tar+gzip", gzip.compress(layer))],
    }
    text = json.dumps(manifest).encode()
    for reference in (tag, _digest(text)):
        (manifests / reference).write_bytes(text)
