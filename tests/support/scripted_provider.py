"""An OIDC provider that answers as a test tells it to, for what a real one will not do."""

import hashlib
import http
import json
import secrets
import threading
import time
import urllib.parse

from cryptography.hazmat.primitives.asymmetric import ec
from jwt.utils import base64url_encode

from support.identity import Provider
from support.waiting import TIMEOUT

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


class ScriptedProvider(Provider):
    """It approves every sign-in at once. A refresh token is good for one use."""

    USER_CODE = "WDJB-MJHT"

    def __init__(self):
        super().__init__()
        self.ISSUER = self.url.removesuffix("/keys")
        self.add_key("key", ec.generate_private_key(ec.SECP256R1()), "ES256")
        self.discovery = {
            "issuer": self.ISSUER,
            "jwks_uri": self.url,
            "authorization_endpoint": f"{self.ISSUER}/authorize",
            "device_authorization_endpoint": f"{self.ISSUER}/device",
            "token_endpoint": f"{self.ISSUER}/token",
            "scopes_supported": ["openid", "phone", "email", "offline_access"],
        }
        # Of the next ID token. Its access token has the audience "api".
        self.claims = {}
        self.lifetime = 3600
        # Fields that replace those of the answer to a device, and of the redirect to a browser.
        self.device_fields = {}
        self.redirect_fields = {}
        # The errors that a device's first polls get.
        self.poll_errors = []
        # The answer to every refresh, if it is set.
        self.refresh_error = None
        # A refresh is answered only while this is set.
        self.refresh_allowed = threading.Event()
        self.refresh_allowed.set()

        # The parameters of each request for a sign-in.
        self.sign_ins = []
        self.poll_times = []
        self.refreshes = 0
        # Every token and code that it has given.
        self.secrets = []
        self._grants = {}

    def flags(self):
        return ["--oidc-issuer", self.ISSUER]

    def close(self):
        self.refresh_allowed.set()
        super().close()

    def answer(self, path, form):
        headers = {"Content-Type": "application/json", "Access-Control-Allow-Origin": "*"}
        if self.status != 200:
            return self.status, headers, ""
        if path == "/keys":
            return super().answer(path, form)
        if path == "/authorize":
            return self._authorize(form)
        if path == "/.well-known/openid-configuration":
            body = self.discovery
        elif path == "/device":
            body = self._start_device(form)
        elif path == "/token":
            body = self._trade(form)
        else:
            return http.HTTPStatus.NOT_FOUND, {}, ""
        return 400 if "error" in body else 200, headers, json.dumps(body)

    def _grant(self, request):
        """A new code or refresh token."""
        self.secrets.append(secret := secrets.token_urlsafe())
        self._grants[secret] = request
        return secret

    def _authorize(self, form):
        self.sign_ins.append(form)
        fields = {"code": self._grant(form), "state": form["state"]} | self.redirect_fields
        query = urllib.parse.urlencode({name: value for name, value in fields.items() if value})
        return http.HTTPStatus.FOUND, {"Location": f"{form['redirect_uri']}?{query}"}, ""

    def _start_device(self, form):
        self.sign_ins.append(form)
        return {
            "device_code": self._grant(form),
            "user_code": self.USER_CODE,
            "verification_uri": f"{self.ISSUER}/activate",
            "expires_in": 600,
            "interval": 1,
        } | self.device_fields

    def _trade(self, form):
        kind = form["grant_type"]
        if kind == _DEVICE_GRANT:
            self.poll_times.append(time.monotonic())
            if self.poll_errors:
                return {"error": self.poll_errors.pop(0)}
        if kind == "refresh_token":
            self.refreshes += 1
            self.refresh_allowed.wait(TIMEOUT)
            if self.refresh_error:
                return self.refresh_error
        field = {_DEVICE_GRANT: "device_code", "authorization_code": "code"}.get(kind, kind)
        request = self._grants.pop(form[field], None)
        if not request or request["client_id"] != form["client_id"]:
            return {"error": "invalid_grant"}
        if kind == "authorization_code":
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            if base64url_encode(digest).decode() != request["code_challenge"]:
                return {"error": "invalid_grant"}
        return self._tokens(request)

    def _tokens(self, request):
        now, client = int(time.time()), request["client_id"]
        # Like Entra, it dates a token five minutes back.
        claims = {"iat": now - 300, "exp": now + self.lifetime, "nonce": request.get("nonce")}
        id_token, access_token = (
            self.sign("key", **claims | {"aud": audience} | self.claims)
            for audience in (client, "api")
        )
        self.secrets += [id_token, access_token]
        return {
            "token_type": "Bearer",
            "id_token": id_token,
            "access_token": access_token,
            "expires_in": self.lifetime,
            "refresh_token": self._grant({"client_id": client}),
        }
