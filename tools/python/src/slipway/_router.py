"""Where each call goes, and with which token."""

import os
import re
import ssl
import threading
from pathlib import Path

import grpc

from slipway import _own_server
from slipway._errors import FailedPreconditionError, InvalidArgumentError, UnavailableError
from slipway._login import Login
from slipway._settings import Settings, is_loopback, read_token

Metadata = tuple[tuple[str, str | bytes], ...]

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 16 << 20),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    # Servers take a ping every 5 s.
    ("grpc.keepalive_time_ms", 6000),
    ("grpc.keepalive_timeout_ms", 7000),
    ("grpc.http2.ping_timeout_ms", 7000),
    ("grpc.http2.max_pings_without_data", 0),
    # A proxy set for the web would be handed the token, and cannot reach loopback.
    ("grpc.enable_http_proxy", 0),
]


class Router:
    """Asked before every try of a call, because the user's own server comes back on another port.

    `watcher` says whether the call is one of StatusWatcherService. Thread-safe.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.closed = threading.Event()
        self._directory = _own_server.data_directory()
        self._login = Login(settings.server, self._directory)
        self._lock = threading.Lock()
        self._channels: dict[bool, tuple[str, grpc.Channel]] = {}

    def named_address(self, watcher: bool) -> str:
        """Empty for the user's own server."""
        return (self.settings.watcher if watcher else "") or self.settings.server

    def channel(self, watcher: bool) -> grpc.Channel:
        self._require_open()
        named = self.named_address(watcher)
        address = named or _own_server.find_or_start(self._directory)
        with self._lock:
            self._require_open()
            if watcher not in self._channels or self._channels[watcher][0] != address:
                tls = bool(named) and self.settings.uses_tls(named)
                self._channels[watcher] = (address, self._dial(address, tls))
            return self._channels[watcher][1]

    def metadata(self, watcher: bool) -> Metadata:
        token = self.token(watcher)
        authorization = [("authorization", f"Bearer {token}")] if token else []
        return (*authorization, *_trace_context())

    def token(self, watcher: bool) -> str:
        """Empty for none."""
        if self.settings.token:
            return self.settings.token
        if self.settings.token_file:
            try:
                return read_token(self.settings.token_file)
            except InvalidArgumentError as error:
                # It was good at first, so it may be in the middle of its renewal.
                raise UnavailableError(str(error)) from None
        if self.settings.server and (token := self._login.token()):
            return token
        named = self.named_address(watcher)
        if named and not is_loopback(named):
            return ""
        try:
            return read_token(self._directory / "token")
        except InvalidArgumentError:
            return ""

    def has_newer_token(self, watcher: bool, refused: str) -> bool:
        self._login.forget()
        try:
            return self.token(watcher) not in (refused, "")
        except UnavailableError:
            return True

    def close(self) -> None:
        with self._lock:
            self.closed.set()
            for _, channel in self._channels.values():
                channel.close()
            self._channels.clear()

    def _require_open(self) -> None:
        if self.closed.is_set():
            raise FailedPreconditionError("the client is closed")

    def _dial(self, address: str, tls: bool) -> grpc.Channel:
        if not tls:
            return grpc.insecure_channel(address, _CHANNEL_OPTIONS)
        credentials = grpc.ssl_channel_credentials(self.settings.authorities or _system_roots())
        return grpc.secure_channel(address, credentials, _CHANNEL_OPTIONS)


def _system_roots() -> bytes | None:
    """grpcio would trust its own copy of the public authorities, and none that an admin added."""
    if os.getenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"):
        return None
    paths = ssl.get_default_verify_paths()
    return Path(paths.cafile).read_bytes() if paths.cafile else None


def _trace_context() -> list[tuple[str, str]]:
    """W3C Trace Context, from the variables that OpenTelemetry names. Bad values are left out."""
    parent = os.getenv("TRACEPARENT", "").strip()
    state = os.getenv("TRACESTATE", "").strip()
    if not re.fullmatch(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}(-[!-~]*)?", parent):
        return []
    if re.fullmatch(r"[ -~]{1,512}", state):
        return [("traceparent", parent), ("tracestate", state)]
    return [("traceparent", parent)]
