"""Several replicas of every service but the submitter, on one PostgreSQL database or on SQLite."""

import contextlib
import os
import signal

from support.client import Client
from support.deployment import Deployment
from support.proxy import Proxy
from support.waiting import wait_until


class Replicated(Deployment):
    """`replicas` maps a service to its servers, and `proxies` each experiment server to its way
    to the database. With None for `postgres` there is one experiment server, on SQLite.
    """

    def __init__(self, directory, postgres):
        super().__init__(directory)
        self.postgres = postgres
        self.database = postgres and postgres.new_database()
        self.replicas = {}
        self.proxies = {}

    def start(self, experiments=2, others=2, submitter_flags=(), experiment_flags=()):
        self.replicas["submitter"] = [self.start_server("submitter", submitter_flags)]
        for _ in range(others):
            self._add("validator")
        validator = ["--validator", self.address("validator")]
        flags = [*validator, "--target", f"default={self.address('submitter')}", *experiment_flags]
        if not self.postgres:
            self._add("experiment", *flags)
        for _ in range(experiments if self.postgres else 0):
            proxy = Proxy(self.postgres.socket)
            url = self.postgres.url(self.database, proxy.address)
            self.proxies[self._add("experiment", *flags, "--database", url)] = proxy
        experiment = ["--experiment", self.address("experiment")]
        for _ in range(others):
            self._add("watcher", *experiment)
        watcher = ["--watcher", self.address("watcher")]
        for _ in range(others):
            self._add("gateway", *experiment, *validator, *watcher, protocols=("http", "metrics"))
        self.client = self.connect(self.token)

    def address(self, service="experiment", protocol="grpc"):
        return "ipv4:" + ",".join(each.addresses[protocol] for each in self.replicas[service])

    def client_of(self, server):
        """A client that calls only this replica."""
        self._clients.append(Client(lambda _: server.addresses["grpc"], self.token))
        return self._clients[-1]

    def leader(self, among=None):
        """The experiment server that leads, once exactly one says so."""

        def sole_leader():
            servers = among or self.replicas["experiment"]
            leaders = [each for each in servers if each.metrics()["slipway_leader"] == 1]
            return leaders[0] if len(leaders) == 1 else None

        return wait_until(sole_leader, "one replica to lead")

    def peers_of(self, server):
        return [each for each in self.replicas["experiment"] if each is not server]

    def close(self):
        try:
            super().close()
        finally:
            for proxy in self.proxies.values():
                proxy.close()

    def _add(self, service, *flags, **options):
        servers = self.replicas.setdefault(service, [])
        name = f"{service}-{len(servers)}"
        flags = ["--token-file", self.data_dir / "token", *flags]
        options |= {"data_dir": self.directory / name, "program": f"slipway-{service}"}
        servers.append(self.start_server(name, flags, **options))
        return servers[-1]


@contextlib.contextmanager
def paused(server):
    server.process.send_signal(signal.SIGSTOP)
    # Its threads run on until the signal has reached each.
    if server.process.poll() is None:
        os.waitid(os.P_PID, server.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)
