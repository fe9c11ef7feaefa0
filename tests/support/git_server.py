"""Real git servers for one repository, over HTTP(S) with a password and over SSH with a key.

As a program, `git_server.py REPOSITORY HOST` serves HTTP, and notes its port in REPOSITORY/port.
"""

import asyncio
import base64
import contextlib
import http.server
import ssl
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

USERNAME = "ada"
PASSWORD = "pa$(ss) 'w\"%s\\d"


class Repository:
    def __init__(self, path):
        self.path = path
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", path], check=True)

    def git(self, *words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", self.path, *identity, *words]
        return subprocess.check_output(command, text=True).strip()

    def commit(self, version):
        """Writes the file `version`, and returns the commit."""
        (self.path / "version").write_text(f"{version}\n")
        self.git("add", "version")
        self.git("commit", "--quiet", "--message", version)
        return self.git("rev-parse", "HEAD")


def _http_server(repository, host):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            expected = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
            if self.headers["Authorization"] != f"Basic {expected}":
                self.answer(b"401 Unauthorized\r\nWWW-Authenticate: Basic realm=git", b"")
                return
            url = urlsplit(self.path)
            env = {
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROJECT_ROOT": str(repository.parent),
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "REQUEST_METHOD": self.command,
                "PATH_INFO": url.path,
                "QUERY_STRING": url.query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = subprocess.check_output(["git", "http-backend"], input=body, env=env)
            self.answer(*(b"200 OK\r\n" + answer).split(b"\r\n\r\n", 1))

        def answer(self, head, body):
            self.wfile.write(
                b"HTTP/1.0 %s\r\nContent-Length: %d\r\n\r\n%s" % (head, len(body), body)
            )

        do_POST = do_GET

    return http.server.ThreadingHTTPServer((host, 0), Handler)


@contextlib.contextmanager
def over_http(repository, certificate=None):
    """Yields the address. With a file that holds a certificate and its key, it is HTTPS."""
    with _http_server(repository.path, "127.0.0.1") as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        scheme = "https" if certificate else "http"
        yield f"{scheme}://127.0.0.1:{server.server_port}/{repository.path.name}"
        server.shutdown()


@contextlib.contextmanager
def over_ssh(repository):
    """Yields a spec's `code.git`."""
    import asyncssh

    host_key, user_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))

    async def upload(process):
        git = await asyncio.create_subprocess_exec(
            "git", "upload-pack", repository.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

        async def feed():
            while piece := await process.stdin.read(1 << 16):
                git.stdin.write(piece)
            git.stdin.close()

        feeding = asyncio.create_task(feed())
        while piece := await git.stdout.read(1 << 16):
            process.stdout.write(piece)
        process.exit(await git.wait())
        feeding.cancel()

    async def listen():
        keys = asyncssh.import_authorized_keys(user_key.export_public_key().decode())
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_host_keys=[host_key],
            authorized_client_keys=keys,
            process_factory=upload,
            encoding=None,
        )

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    port = server.sockets[0].getsockname()[1]
    yield {
        "url": f"ssh://git@127.0.0.1:{port}/code.git",
        "sshKey": user_key.export_private_key().decode(),
        "knownHosts": f"[127.0.0.1]:{port} {host_key.export_public_key().decode()}",
    }
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()


if __name__ == "__main__":
    served = _http_server(Path(sys.argv[1]), sys.argv[2])
    Path(sys.argv[1], "port").write_text(str(served.server_port))
    served.serve_forever()
