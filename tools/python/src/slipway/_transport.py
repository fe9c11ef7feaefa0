"""Repeats the calls that are safe to repeat, under the policy of common/client/client.cc."""

from __future__ import annotations

import logging
import math
import random
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeVar

import grpc

from slipway._errors import (
    DeadlineExceededError,
    Error,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
    from_rpc_error,
)
from slipway._router import Router
from slipway._stubs import Stubs


class _PageRequest(Protocol):
    page_token: str


class _Page(Protocol):
    next_page_token: str


Request = TypeVar("Request")
Response = TypeVar("Response")
PageRequest = TypeVar("PageRequest", bound=_PageRequest)
Page = TypeVar("Page", bound=_Page)

# In seconds.
_CALL_TIMEOUT = 30.0
# How long a call is tried before the server has ever answered: the address may be wrong.
_FIRST_PATIENCE = 3.0
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0
# gRPC takes a far larger timeout for one that has passed.
_LONGEST_TIMEOUT = 1e8

# A server that shuts down cancels its open calls.
_TRANSIENT = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.CANCELLED,
)

_log = logging.getLogger("slipway")
_jitter = random.Random()


@dataclass(frozen=True)
class Limits:
    """How long a call goes on."""

    # Seconds for which one outage is ridden out. With 0, the call is never repeated.
    patience: float = 30.0
    # When it is given up in any case, by time.monotonic().
    deadline: float = math.inf

    def remaining(self) -> float:
        return self.deadline - time.monotonic()


ONCE = Limits(patience=0)
USUAL = Limits()


def until(timeout: float | None) -> Limits:
    """Waits for the server however long it is away, or for `timeout` seconds in all."""
    return Limits(math.inf, math.inf if timeout is None else time.monotonic() + timeout)


class Transport:
    def __init__(self, router: Router) -> None:
        self.router = router
        self.stubs = Stubs(router)
        self.answered = False

    def call(
        self,
        method: grpc.UnaryUnaryMultiCallable[Request, Response],
        request: Request,
        limits: Limits = USUAL,
    ) -> Response:
        tries = _Tries(self, limits, watcher=False)
        while True:
            try:
                tries.begin()
                # Even with no time left, one try may show that there is nothing to wait for.
                timeout = min(_CALL_TIMEOUT, max(limits.remaining(), 1.0))
                response = method(request, timeout=timeout)
            except (grpc.RpcError, UnavailableError) as failure:
                tries.pause_or_raise(failure)
            else:
                tries.succeed()
                return response

    def pages(
        self, method: grpc.UnaryUnaryMultiCallable[PageRequest, Page], request: PageRequest
    ) -> Iterator[Page]:
        """Each page of a list. The caller may change `request` between pages."""
        while True:
            page = self.call(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def stream(
        self,
        method: grpc.UnaryStreamMultiCallable[Request, Response],
        request: Request,
        limits: Limits = USUAL,
        on_restart: Callable[[], object] = lambda: None,
    ) -> Generator[Response, None, None]:
        """A broken stream is opened again with `request`, which the caller keeps moving on."""
        tries = _Tries(self, limits, watcher=method is self.stubs.watcher.WatchExperiments)
        while True:
            try:
                tries.begin()
                remaining = limits.remaining()
                call = method(request, timeout=remaining if remaining < _LONGEST_TIMEOUT else None)
                try:
                    for response in call:
                        tries.succeed()
                        yield response
                finally:
                    call.cancel()
            except (grpc.RpcError, UnavailableError) as failure:
                tries.pause_or_raise(failure)
                on_restart()
            else:
                tries.succeed()
                return


class _Tries:
    """The failures in a row of one call."""

    def __init__(self, transport: Transport, limits: Limits, watcher: bool) -> None:
        self._transport = transport
        self._router = transport.router
        self._limits = limits
        self._watcher = watcher
        self._server = self._router.named_address(watcher) or "your own server"
        self._token = ""
        self._began = time.monotonic()
        self._failing_since: float | None = None
        self._pause = _FIRST_PAUSE
        self._reported = False

    def begin(self) -> None:
        self._began = time.monotonic()
        self._token = self._router.token(self._watcher)

    def succeed(self) -> None:
        self._transport.answered = True
        if self._reported:
            _log.info("%s answers again", self._server)
        self._failing_since, self._pause, self._reported = None, _FIRST_PAUSE, False

    def pause_or_raise(self, failure: grpc.RpcError | Error) -> None:
        error = failure if isinstance(failure, Error) else from_rpc_error(failure)
        asked = error.retry_delay if isinstance(error, ResourceExhaustedError) else None
        renewed = isinstance(error, UnauthenticatedError) and self._router.has_newer_token(
            self._watcher, self._token
        )
        if asked is None and not renewed and error.code not in _TRANSIENT:
            raise error from None
        if asked is not None:
            self._transport.answered = True
        if self._limits.remaining() <= 0:
            raise DeadlineExceededError("the timeout has run out") from error
        # A call whose token was refused has done nothing, so any call may try the new token.
        may_try_token = renewed and self._failing_since is None
        if self._out_of_patience() and not may_try_token:
            if isinstance(failure, grpc.RpcError) and isinstance(error, UnavailableError):
                error = UnavailableError(f"{self._server} is unavailable: {error}")
            raise error from None
        quiet = renewed or self._reported or self._router.closed.is_set()
        if self._transport.answered and not quiet:
            self._reported = True
            _log.warning("waiting for %s: %s", self._server, error)
        pause = (asked or 0) + self._pause * _jitter.uniform(0.5, 1)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        self._router.closed.wait(min(pause, self._limits.remaining()))

    def _out_of_patience(self) -> bool:
        now = time.monotonic()
        answered = self._transport.answered
        if self._failing_since is None:
            self._failing_since = now if answered else self._began
        patience = min(self._limits.patience, math.inf if answered else _FIRST_PATIENCE)
        return now - self._failing_since >= patience
