"""The files of a job directory."""

import uuid
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from slipway import v1
from slipway._errors import Error, NotFoundError
from slipway._transport import Transport


def list_outputs(transport: Transport, experiment_id: str) -> list[v1.Output]:
    request = v1.ListOutputsRequest(id=experiment_id)
    pages = transport.pages(transport.stubs.outputs.ListOutputs, request)
    return [output for page in pages for output in page.outputs]


def copy_output(transport: Transport, experiment_id: str, path: str, file: BinaryIO) -> None:
    """A broken stream starts again from the first byte, since the file may have changed."""

    def rewind() -> None:
        file.seek(0)
        file.truncate()

    request = v1.DownloadOutputRequest(id=experiment_id, path=path)
    method = transport.stubs.outputs.DownloadOutput
    for piece in transport.stream(method, request, on_restart=rewind):
        file.write(piece.data)


def download_outputs(
    transport: Transport, experiment_id: str, directory: Path, wanted: Sequence[str]
) -> list[Path]:
    paths = [PurePosixPath(output.path) for output in list_outputs(transport, experiment_id)]
    for name in wanted:
        if not any(path.is_relative_to(name) for path in paths):
            raise NotFoundError(f'paths: {experiment_id} has no file or folder "{name}"')
    saved = []
    for path in paths:
        if wanted and not any(path.is_relative_to(name) for name in wanted):
            continue
        if path.is_absolute() or ".." in path.parts:
            raise Error(f'the server lists "{path}", which is outside the job directory')
        destination = directory / path
        destination.parent.mkdir(parents=True, exist_ok=True)
        # The file gets its name only once it is whole.
        draft = destination.with_name(f".slipway-{uuid.uuid4().hex}")
        try:
            with open(draft, "xb") as file:
                copy_output(transport, experiment_id, str(path), file)
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
        saved.append(destination)
    return saved
