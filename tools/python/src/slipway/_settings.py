"""What the user has said about the server, in arguments and in SLIPWAY_* variables."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from slipway._errors import InvalidArgumentError

StrPath = str | os.PathLike[str]

_YES = ("1", "t", "true", "y", "yes")
_NO = ("0", "f", "false", "n", "no")


@dataclass(frozen=True)
class Settings:
    # Empty for the user's own server.
    server: str
    # Empty if the server is also the watcher.
    watcher: str
    token: str = field(repr=False)
    token_file: Path | None
    # None: TLS off loopback only.
    tls: bool | None
    # In PEM. None for the system's.
    authorities: bytes | None

    def uses_tls(self, address: str) -> bool:
        return not is_loopback(address) if self.tls is None else self.tls


def read_settings(
    server: str | None,
    watcher: str | None,
    token: str | None,
    token_file: StrPath | None,
    tls: bool | None,
    tls_ca_file: StrPath | None,
) -> Settings:
    """Each argument that is None comes from its variable."""
    if token is None and token_file is None:
        token, token_file = os.getenv("SLIPWAY_TOKEN"), os.getenv("SLIPWAY_TOKEN_FILE")
    token = (token or "").strip()
    if token and token_file:
        raise InvalidArgumentError(
            "give a token (SLIPWAY_TOKEN) or a file that holds one (SLIPWAY_TOKEN_FILE), not both"
        )
    if token and not is_token(token):
        raise InvalidArgumentError("token: it must be one word of printable ASCII")
    if token_file:
        read_token(Path(token_file))
    if tls is False and tls_ca_file:
        raise InvalidArgumentError("tls_ca_file: it needs TLS, which tls=False turns off")
    if tls_ca_file is None and tls is not False:
        tls_ca_file = os.getenv("SLIPWAY_TLS_CA_FILE")
    if tls is None:
        tls = True if tls_ca_file else _tls_from_environment()
    return Settings(
        server=_address("server", server),
        watcher=_address("watcher", watcher),
        token=token,
        token_file=Path(token_file).absolute() if token_file else None,
        tls=tls,
        authorities=_read_authorities(Path(tls_ca_file)) if tls_ca_file else None,
    )


def is_loopback(address: str) -> bool:
    """Whether HOST:PORT is on this machine."""
    host = address.rpartition(":")[0].removeprefix("[").removesuffix("]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_token(text: str) -> bool:
    return re.fullmatch(r"[!-~]+", text) is not None


def read_token(path: Path) -> str:
    try:
        token = path.read_text("utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise InvalidArgumentError(f"token_file: cannot read {path}: {error.strerror}") from None
    if not is_token(token):
        raise InvalidArgumentError(f"token_file: {path} must hold one word of printable ASCII")
    return token


def _tls_from_environment() -> bool | None:
    # Only a clear "no" sends the token unencrypted.
    tls = os.getenv("SLIPWAY_TLS", "").lower()
    plaintext = os.getenv("SLIPWAY_PLAINTEXT", "").lower()
    if tls and tls not in _NO:
        return True
    if plaintext in _YES or (tls and plaintext not in _NO):
        return False
    return None


def _address(name: str, address: str | None) -> str:
    if address is None:
        name = f"SLIPWAY_{name.upper()}"
        address = os.getenv(name, "")
    parts = re.fullmatch(r"[^/\s]+:([0-9]{1,5})", address)
    if address and not (parts and int(parts[1]) <= 65535):
        raise InvalidArgumentError(
            f'{name}: "{address}" is not a gRPC address; write HOST:PORT, such as 127.0.0.1:50051'
        )
    return address


def _read_authorities(path: Path) -> bytes:
    try:
        pem = path.read_bytes()
    except OSError as error:
        raise InvalidArgumentError(f"tls_ca_file: cannot read {path}: {error.strerror}") from None
    if b"-----BEGIN CERTIFICATE-----" not in pem:
        raise InvalidArgumentError(
            f"tls_ca_file: {path} must hold the certificates of authorities, in PEM"
        )
    return pem
