"""A whole Slipway in a scratch directory: slipwayd, or its services one by one."""

import contextlib
import shutil
from pathlib import Path

import grpc
import psutil

from support.client import TERMINAL, Client
from support.paths import BIN
from support.server import Server
from support.waiting import wait_until

SERVICES = ("validator", "submitter", "experiment", "watcher")


class Deployment:
    """`servers` is keyed by "slipwayd" or a service's name; `client` holds the token."""

    def __init__(self, directory, env=None, bin_dir=BIN):
        self.directory = directory
        self.data_dir = directory / "data"
        self.servers = {}
        self.client = None
        # What clients speak TLS with, if the servers do.
        self.credentials = None
        self._env = env or {}
        self._bin_dir = bin_dir
        self._clients = []

    def start_slipwayd(self, flags):
        self.start_server("slipwayd", flags, protocols=("grpc", "metrics", "http"))
        self.client = self.connect(self.token)

    def start_services(self, flags, flags_of):
        """All get `flags`; `flags_of` maps a service to more of its own."""

        def start(name, *wiring):
            return self.start_server(name, [*wiring, *flags, *flags_of.get(name, [])])

        validator = start("validator").addresses["grpc"]
        submitter = start("submitter").addresses["grpc"]
        start("experiment", "--validator", validator, "--target", f"default={submitter}")
        start("watcher", "--experiment", self.address("experiment"))
        self.client = self.connect(self.token)

    def start_server(self, name, flags, protocols=("grpc", "metrics"), data_dir=None, program=None):
        """Starts slipway-NAME, or `program`, and ends it with the rest."""
        program = program or (name if name == "slipwayd" else f"slipway-{name}")
        log = self.directory / f"{name}.log"
        data_dir = data_dir or self.data_dir
        server = Server(program, data_dir, log, flags, protocols, self._env, self._bin_dir)
        self.servers[name] = server
        server.start()
        server.after_start = lambda: self._reconnect(server)
        return server

    def server(self, service):
        """The process that a service lives in."""
        return self.servers.get(service) or self.servers["slipwayd"]

    def address(self, service="experiment", protocol="grpc"):
        return self.server(service).addresses[protocol]

    @property
    def token(self):
        return (self.data_dir / "token").read_text().strip()

    def connect(self, token):
        """Another client, on connections of its own. With None it sends no token."""
        self._clients.append(Client(self.address, token, self.credentials))
        return self._clients[-1]

    def job_processes(self):
        """The live processes of this deployment's jobs, and their supervisors."""
        ids = set().union(*(client.seen_ids for client in self._clients))
        servers = {server.process.pid for server in self.servers.values() if server.running}
        return [
            process
            for process in psutil.process_iter(["cmdline", "cwd", "environ", "status"])
            if process.pid not in servers
            and process.info["status"] != psutil.STATUS_ZOMBIE
            and self._owns(process.info, ids)
        ]

    def lose_ledger(self):
        """For a submitter that is not running."""
        for path in self.data_dir.glob("submitter/ledger.db*"):
            path.unlink()

    def cut_power(self):
        """Kills the submitter and its jobs, and removes the files that it does not sync."""
        self.server("submitter").kill()
        while processes := self.job_processes():
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        shutil.rmtree(self.data_dir / "submitter/backend/runs")

    @contextlib.contextmanager
    def asleep(self):
        """Every server and job stands still, as in a laptop's sleep. The jobs wake last."""
        frozen = [psutil.Process(s.process.pid) for s in self.servers.values() if s.running]
        try:
            for process in frozen:
                process.suspend()
            while fresh := [each for each in self.job_processes() if each not in frozen]:
                for process in fresh:
                    frozen.append(process)
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.suspend()
            yield
        finally:
            for process in frozen:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.resume()

    def wait_for_no_job_processes(self, timeout=60):
        wait_until(
            lambda: not self.job_processes(),
            lambda: f"these to end: {[(p.pid, p.info['cmdline']) for p in self.job_processes()]}",
            timeout,
        )

    def close(self):
        """Ends every job and server. Fails if a server does not stop cleanly, or a job stays."""
        try:
            if self.client:
                self._end_jobs()
                self._close_clients()
                running = [server for server in reversed(self.servers.values()) if server.running]
                codes = {server.program: server.stop() for server in running}
                assert not any(codes.values()), f"exit codes after SIGTERM: {codes}"
        finally:
            self._close_clients()
            for server in self.servers.values():
                server.close()
            for process in self.job_processes():
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            # Megabytes each, and pytest keeps its directories.
            for reserve in self.directory.glob("*/*/*.reserve"):
                reserve.unlink()

    def _reconnect(self, server):
        for client in self._clients:
            client.reconnect(server.addresses.get("grpc"))

    def _close_clients(self):
        for client in self._clients:
            client.close()

    def _end_jobs(self):
        for server in self.servers.values():
            if not server.running:
                server.start()
        # A release from before sweeps lacks the service, and a sweep may end meanwhile.
        with contextlib.suppress(grpc.RpcError):
            for sweep in self.client.sweep("List").sweeps:
                with contextlib.suppress(grpc.RpcError):
                    self.client.wait_sweep(self.client.sweep("Cancel", id=sweep.id).id)
        unfinished = [each.id for each in self.client.list() if each.status.phase not in TERMINAL]
        for experiment_id in unfinished:
            self.client.cancel_if_unfinished(experiment_id)
        for experiment_id in unfinished:
            self.client.wait(experiment_id)
        self.wait_for_no_job_processes()

    def _owns(self, info, ids):
        if (info["environ"] or {}).get("SLIPWAY_EXPERIMENT_ID") in ids:
            return True
        # A supervisor is known by the directory of its attempt.
        paths = [info["cwd"] or "", *(info["cmdline"] or [])]
        return any(Path(path).is_relative_to(self.data_dir / "submitter") for path in paths)
