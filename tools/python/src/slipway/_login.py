"""The token of `slipway login`, which the CLI keeps and refreshes."""

import subprocess
import threading
import time
from pathlib import Path

from slipway._errors import UnavailableError, warn
from slipway._settings import is_token

# Seconds for which the CLI's answer is used again.
_REUSE = 20
_CLI_TIMEOUT = 60


class Login:
    def __init__(self, server: str, data_directory: Path) -> None:
        self._server = server
        self._logins = data_directory / "logins"
        self._lock = threading.Lock()
        self._token = ""
        self._asked: float | None = None

    def token(self) -> str:
        """Empty if the user has not signed in to the server."""
        with self._lock:
            if self._asked is None or time.monotonic() - self._asked > _REUSE:
                self._token = self._ask_cli() if self._logins.is_dir() else ""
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
            warn(f"your logins are not used, as `slipway` cannot be run: {error.strerror}")
            return ""
        except subprocess.TimeoutExpired:
            raise UnavailableError(
                f"`slipway login --print-token` has not answered in {_CLI_TIMEOUT} s"
            ) from None
        token = answer.stdout.decode(errors="replace").strip()
        return token if answer.returncode == 0 and is_token(token) else ""
