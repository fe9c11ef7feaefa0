"""Users' tokens, an OIDC provider and a certificate authority, all made by the test."""

import datetime
import hashlib
import http.server
import ipaddress
import json
import threading
import time
import urllib.parse

import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Secret:
    """A folder whose files change together by the swap of a link, as a Kubernetes Secret's do."""

    def __init__(self, directory):
        self.directory = directory
        self._files = {}
        self._version = 0
        directory.mkdir()

    def write(self, **files):
        self._files |= files
        self._version += 1
        version = self.directory / f"..{self._version}"
        version.mkdir()
        for name, text in self._files.items():
            (version / name).write_text(text)
            if not (self.directory / name).is_symlink():
                (self.directory / name).symlink_to(f"..data/{name}")
        (self.directory / "..next").symlink_to(version.name)
        (self.directory / "..next").rename(self.directory / "..data")


def token_of(user):
    return f"token-of-{user}"


def tokens_file(users, expires=None, bindings=()):
    """`users` maps each to their roles, and `expires` some of them to a time."""
    tokens = [
        {
            "user": user,
            "sha256": hashlib.sha256(token_of(user).encode()).hexdigest(),
            "roles": roles,
            "expires": (expires or {}).get(user),
        }
        for user, roles in users.items()
    ]
    return json.dumps({"tokens": tokens, "bindings": list(bindings)})


def log_lines(server, message):
    """The server's log lines with this message, parsed."""
    lines = (json.loads(line) for line in server.log().split("\n")[:-1] if line.startswith("{"))
    return [line for line in lines if line["message"] == message]


class Provider:
    """Serves a JWKS on loopback, and signs tokens."""

    ISSUER = "https://issuer.example"
    AUDIENCE = "slipway"

    def __init__(self):
        self.fetches = 0
        self.status = 200
        self.published = {}
        self._keys = {}
        provider = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                path, _, query = self.path.partition("?")
                self.respond(path, query)

            def do_POST(self):
                self.respond(
                    self.path, self.rfile.read(int(self.headers["Content-Length"])).decode()
                )

            def respond(self, path, form):
                status, headers, body = provider.answer(path, dict(urllib.parse.parse_qsl(form)))
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/keys"
        threading.Thread(target=self._server.serve_forever, args=(0.05,)).start()

    @property
    def jwks(self):
        return json.dumps({"keys": list(self.published.values())})

    def answer(self, path, form):
        """The status, headers and body of the answer to a request."""
        self.fetches += 1
        return self.status, {}, self.jwks

    def flags(self, jwks=None):
        issuer = ["--oidc-issuer", self.ISSUER, "--oidc-audience", self.AUDIENCE]
        return [*issuer, "--oidc-jwks", jwks or self.url]

    def add_key(self, key_id, key, algorithm, **fields):
        """`fields` go into its JWK."""
        self._keys[key_id] = (key, algorithm)
        public = key.public_key()
        jwk = json.loads(jwt.algorithms.get_default_algorithms()[algorithm].to_jwk(public))
        if isinstance(key, ec.EllipticCurvePrivateKey):
            # PyJWT 2.6 drops the leading zeros of a coordinate.
            size = (key.curve.key_size + 7) // 8
            for name in "xy":
                number = getattr(public.public_numbers(), name).to_bytes(size, "big")
                jwk[name] = jwt.utils.base64url_encode(number).decode()
        self.published[key_id] = {**jwk, "kid": key_id, **fields}

    def sign(self, key_id, *, algorithm=None, headers=None, **claims):
        """A claim that is None is left out."""
        key, usual = self._keys[key_id]
        base = {"iss": self.ISSUER, "aud": self.AUDIENCE, "sub": "ana", "exp": time.time() + 3600}
        payload = {name: value for name, value in (base | claims).items() if value is not None}
        return jwt.encode(payload, key, algorithm or usual, {"kid": key_id, **(headers or {})})

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Authority:
    """`pem` is its own certificate."""

    def __init__(self, name):
        self._name = self._subject(name)
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.pem = self._sign(self._name, self._key, x509.BasicConstraints(True, None))

    def issue(self, name, address="127.0.0.1"):
        """`cert` and `key`, in PEM."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
        key_pem = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        return {"cert": self._sign(self._subject(name), key, names), "key": key_pem.decode()}

    @staticmethod
    def _subject(name):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])

    def _sign(self, subject, key, extension):
        now = datetime.datetime.now(datetime.UTC)
        certificate = (
            x509.CertificateBuilder()
            .subject_name(subject)
            .issuer_name(self._name)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - datetime.timedelta(hours=1))
            .not_valid_after(now + datetime.timedelta(days=1))
            .add_extension(extension, critical=False)
            .sign(self._key, hashes.SHA256())
        )
        return certificate.public_bytes(serialization.Encoding.PEM).decode()
