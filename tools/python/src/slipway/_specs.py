"""Specs and overrides, as the text that the server reads."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from slipway import v1
from slipway._errors import InvalidArgumentError
from slipway._settings import StrPath

Spec = StrPath | Mapping[str, Any] | v1.ExperimentSpec

_MAX_SPEC_BYTES = 1 << 20
# JSON allows these in a string as they are. YAML refuses them, or takes them for line breaks.
_SPECIAL_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class SpecText:
    text: str
    # Where its job runs, unless the caller says otherwise.
    directory: Path


def read_spec(spec: Spec) -> SpecText:
    if isinstance(spec, v1.ExperimentSpec):
        spec = json_format.MessageToDict(spec)
    if isinstance(spec, Mapping):
        return SpecText(_to_json("spec", spec), Path.cwd())
    if not isinstance(spec, str | os.PathLike):
        raise InvalidArgumentError(
            f"spec: give a path, a dict or a v1.ExperimentSpec, not a {type(spec).__name__}; "
            "submit_all takes several"
        )
    if isinstance(spec, str) and "\n" in spec:
        raise InvalidArgumentError("spec: a string is the path of a file; give a spec as a dict")
    path = Path(spec)
    try:
        with open(path, "rb") as file:
            contents = file.read(_MAX_SPEC_BYTES + 1)
        if len(contents) > _MAX_SPEC_BYTES:
            raise InvalidArgumentError(f"spec: {path} is larger than {_MAX_SPEC_BYTES >> 20} MiB")
        text = contents.decode()
    except OSError as error:
        raise InvalidArgumentError(f"spec: cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InvalidArgumentError(f"spec: {path} is not UTF-8, at byte {error.start}") from None
    # A pipe lies in no directory of the user's.
    in_directory = path.is_file() and path != Path("/dev/stdin")
    return SpecText(text, path.parent.resolve() if in_directory else Path.cwd())


def to_overrides(
    overrides: Mapping[str, Any] | None,
    labels: Mapping[str, str | None] | None = None,
    annotations: Mapping[str, str | None] | None = None,
    **meta: str | int | None,
) -> list[str]:
    """Each as "path=value". None removes an entry of the mappings, and leaves one of `meta`."""
    if not isinstance(overrides, Mapping | None):
        raise InvalidArgumentError('overrides: give a dict, such as {"spec.Worker.replicas": 4}')
    changes = dict(overrides or {})
    changes |= {f"meta.{name}": value for name, value in meta.items() if value is not None}
    changes |= {f"meta.labels.{key}": value for key, value in (labels or {}).items()}
    changes |= {f"meta.annotations.{key}": value for key, value in (annotations or {}).items()}
    for path in changes:
        if "=" in path:
            raise InvalidArgumentError(f'{path}: a path or a key cannot hold "="')
    return [f"{path}={_to_json(path, value)}" for path, value in changes.items()]


def _to_json(field: str, value: object) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_to_plain)
        text.encode()
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{field}: {error}") from None
    return _SPECIAL_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _to_plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} has no form in JSON")
