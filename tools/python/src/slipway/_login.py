"""The token of `slipway login`, which the CLI keeps and refreshes."""

import os
import subprocess
import threading
import time
from pathlib import Path

from slipway._errors import UnauthenticatedError, UnavailableError
from slipway._settings import is_token

# Seconds for which the CLI's answer is used again.
_REUSE = 10
_CLI_TIMEOUT = 60


class Login:
    def __init__(self, server: str, data_directory: Path) -> None:
        self._server = server
        self._file = data_directory / "logins" / f"{server.lower()}.json"
        self._lock = threading.Lock()
        self._token = ""
        self._asked: float | None = None

    def token(self) -> str:
        """Empty if the user has not signed in to the server."""
        with self._lock:
            if self._asked is None or time.monotonic() - self._asked > _REUSE:
                self._token = self._ask_cli() if os.path.exists(self._file) else ""
                self._asked = time.monotonic()
            return self._token

    def forget(self) -> None:
        with self._lock:
            self._asked = None

    def _ask_cli(self) -> str:
        try:
            answer = subprocess.run(
                ["slipway", "--server", self._server, "login", "--print-token"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_CLI_TIMEOUT,
                check=False,
            )
        except OSError as error:
            raise UnauthenticatedError(
                f"your sign-in to {self._server} needs `slipway` on PATH: {error.strerror}"
            ) from None
        except subprocess.TimeoutExpired:
            raise UnavailableError(
                f"`slipway login --print-token` has not answered in {_CLI_TIMEOUT} s"
            ) from None
        token = answer.stdout.decode(errors="replace").strip()
        if answer.returncode == 0 and is_token(token):
            return token
        said = answer.stderr.decode(errors="replace").strip()
        # The CLI advises a new sign-in once this one has ended, and not while the provider is away.
        raise (UnauthenticatedError if "slipway login" in said else UnavailableError)(said)
