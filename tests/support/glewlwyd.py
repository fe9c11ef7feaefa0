"""Glewlwyd, a real OIDC provider, from the Debian packages that tools/setup unpacks."""

import contextlib
import http.cookiejar
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from support.paths import CACHE
from support.ports import reserve_port
from support.waiting import TIMEOUT, wait_until

CLIENT_ID = "slipway"
PASSWORD = "correct-horse-9"
_UNPACKED = CACHE / "debian" / "provider"
_WEBAPP = Path("usr/share/glewlwyd/webapp")
_SETTINGS = """
port = {port}
bind_address = "127.0.0.1"
external_url = "{url}"
login_url = "login.html"
api_prefix = "api"
allow_origin = "*"
log_mode = "console"
log_level = "INFO"
cookie_secure = 0
cookie_same_site = "lax"
session_key = "GLEWLWYD_SESSION"
admin_scope = "g_admin"
profile_scope = "g_profile"
hash_algorithm = "SHA512"
user_module_path = "{modules}/user"
client_module_path = "{modules}/client"
user_auth_scheme_module_path = "{modules}/scheme"
plugin_module_path = "{modules}/plugin"
database = {{ type = "sqlite3"; path = "{directory}/glewlwyd.db"; }}
static_files_path = "{directory}/webapp/"
static_files_mime_types = (
  {{ extension = ".html"; mime_type = "text/html"; }},
  {{ extension = ".css"; mime_type = "text/css"; }},
  {{ extension = ".js"; mime_type = "application/javascript"; }},
  {{ extension = ".json"; mime_type = "application/json"; }}
)
"""


class Glewlwyd:
    """`users` maps each user to their groups. A token names its user in `email`."""

    def __init__(self, directory, users):
        assert _UNPACKED.exists(), f"{_UNPACKED} is missing: run `tools/setup provider`"
        self._directory = directory
        self._process = None
        self._issuers = 0
        # Glewlwyd refuses port 0.
        self._reservation = reserve_port()
        self._port = self._reservation.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        try:
            self._create_database()
            self._copy_pages()
            self._start()
            # The password that the package's schema gives.
            self._admin = self._session("admin", "password")
            self._call(self._admin, "POST", "client/", self._client([]))
            for name, groups in users.items():
                self._add_user(name, groups)
        except BaseException:
            self.close()
            raise

    def new_issuer(self, lifetime=3600):
        """The URL of an issuer whose tokens last so many seconds, and refresh tokens one use."""
        self._issuers += 1
        name = f"oidc{self._issuers}"
        issuer = f"{self.url}/api/{name}"
        key = rsa.generate_private_key(65537, 2048)
        jwk = json.loads(RSAAlgorithm.to_jwk(key)) | {"kid": name, "alg": "RS256"}
        del jwk["key_ops"]
        parameters = {
            "iss": issuer,
            "jwks-private": json.dumps({"keys": [jwk]}),
            "default-kid": name,
            "jwks-show": True,
            "subject-type": "public",
            "allowed-scope": ["openid"],
            "access-token-duration": lifetime,
            "refresh-token-one-use": "always",
            "auth-type-code-enabled": True,
            "auth-type-refresh-enabled": True,
            "auth-type-device-enabled": True,
            "device-authorization-interval": 1,
            "pkce-allowed": True,
            "pkce-required": True,
            # For ID tokens.
            "email-claim": "mandatory",
            "claims": [{"name": "groups", "user-property": "groups", "mandatory": True}],
            # For access tokens, where several groups become one string with commas.
            "additional-parameters": [
                {"user-parameter": each, "token-parameter": each} for each in ("email", "groups")
            ],
        }
        plugin = {"module": "oidc", "name": name, "enabled": True, "parameters": parameters}
        self._call(self._admin, "POST", "mod/plugin/", plugin)
        return issuer

    def allow_redirect(self, uri):
        self._call(self._admin, "PUT", f"client/{CLIENT_ID}", self._client([uri]))

    def approve(self, user, issuer, user_code):
        """Makes the calls of the provider's page, as when the user enters a device's code."""
        query = urllib.parse.urlencode({"code": user_code})
        with self._session(user).open(f"{issuer}/device?{query}&g_continue", None, TIMEOUT) as page:
            assert "prompt=deviceComplete" in page.url, page.url

    def revoke(self, user, issuer):
        """Ends all refresh tokens of the user."""
        self._call(self._session(user), "DELETE", f"{issuer.rsplit('/', 1)[1]}/token/")

    def refreshes(self, issuer):
        """How many refresh tokens of this issuer have been traded for the next."""
        with contextlib.closing(sqlite3.connect(self._directory / "glewlwyd.db")) as database:
            query = (
                "SELECT count(*) - count(DISTINCT gpor_jti) FROM gpo_refresh_token"
                " WHERE gpor_plugin_name = ?"
            )
            return database.execute(query, [issuer.rsplit("/", 1)[1]]).fetchone()[0]

    def log(self):
        return (self._directory / "log").read_text(errors="replace")

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self._reservation.close()

    def _create_database(self):
        schema = _UNPACKED / "usr/share/dbconfig-common/data/glewlwyd/install/sqlite3"
        with contextlib.closing(sqlite3.connect(self._directory / "glewlwyd.db")) as database:
            # So that `refreshes` reads without making a write of the provider fail.
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(f"BEGIN; {schema.read_text()}; COMMIT;")
            groups = json.dumps({"multiple": True, "read": True, "write": True})
            database.execute(
                "UPDATE g_user_module_instance SET gumi_parameters ="
                """ json_set(gumi_parameters, '$."data-format".groups', json(?))""",
                [groups],
            )
            database.commit()

    def _copy_pages(self):
        """The package's links lead to files of the system, as if it were installed."""
        for path in (_UNPACKED / _WEBAPP).rglob("*"):
            relative = path.relative_to(_UNPACKED / _WEBAPP)
            source = path
            if path.name == "config.json":
                source = _UNPACKED / "usr/share/glewlwyd/templates/config.json"
            elif path.is_symlink():
                source = Path(os.path.normpath("/" / _WEBAPP / relative.parent / path.readlink()))
            if source.is_file():
                copy = self._directory / "webapp" / relative
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)

    def _start(self):
        settings = self._directory / "glewlwyd.conf"
        modules = _UNPACKED / "usr/lib/glewlwyd"
        settings.write_text(
            _SETTINGS.format(
                port=self._port, url=self.url, modules=modules, directory=self._directory
            )
        )
        with open(self._directory / "log", "wb") as log:
            self._process = subprocess.Popen(
                [_UNPACKED / "usr/bin/glewlwyd", f"--config-file={settings}"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

        def listens():
            assert self._process.poll() is None, f"glewlwyd exited:\n{self.log()}"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self._port)) == 0

        wait_until(listens, "glewlwyd to listen")

    def _add_user(self, name, groups):
        user = {
            "username": name,
            "email": f"{name}@example.com",
            "password": PASSWORD,
            "groups": groups,
            "scope": ["openid", "g_profile"],
        }
        self._call(self._admin, "POST", "user/", user)
        self._call(self._session(name), "PUT", f"auth/grant/{CLIENT_ID}", {"scope": "openid"})

    @staticmethod
    def _client(redirect_uris):
        return {
            "client_id": CLIENT_ID,
            "name": "Slipway",
            "confidential": False,
            "redirect_uri": redirect_uris,
            "authorization_type": ["code", "device_authorization", "refresh_token"],
        }

    def _session(self, user, password=PASSWORD):
        session = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar()),
        )
        self._call(session, "POST", "auth/", {"username": user, "password": password})
        return session

    def _call(self, session, method, path, body=None):
        request = urllib.request.Request(
            f"{self.url}/api/{path}",
            body and json.dumps(body).encode(),
            {"Content-Type": "application/json"},
            method=method,
        )
        try:
            session.open(request, timeout=TIMEOUT).close()
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{method} {path}: {error} {error.read()}\n{self.log()}") from None
