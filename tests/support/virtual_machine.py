"""A minimal Debian with systemd and cgroup v2, under QEMU's emulation. It has no network."""

import base64
import hashlib
import re
import shutil
import socket
import subprocess

from support.paths import CACHE
from support.waiting import wait_until

# It has NVMe and ext4 built in, and so needs no initrd.
_KERNEL = "linux-image-cloud-amd64"
_SLOW = 900

# Answers each line, a command in base64, with its exit code and its output in base64.
_AGENT = """#!/bin/sh
exec <>/dev/ttyS1 >&0
stty raw -echo
echo ready
while read -r line; do
  sh -ec "$(echo "$line" | base64 -d)" </dev/null >/run/output 2>&1
  echo "$? $(base64 -w0 /run/output)"
done
"""


def _run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _debian_with(packages):
    """A cached archive of a system, with a kernel in /boot."""
    packages = ",".join(sorted({*packages, "systemd-sysv"}))
    archive = CACHE / "machines" / f"{hashlib.sha256(packages.encode()).hexdigest()[:16]}.tar"
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        draft = archive.with_suffix(".draft.tar")
        # Installed, the kernel would bring its modules and an initrd.
        kernel = re.search(r"Depends: (\S+)", _run("apt-cache", "depends", _KERNEL))[1]
        unpack = f"apt-get -qq download {kernel} && dpkg-deb --fsys-tarfile {kernel}_*.deb"
        hook = f'cd "$1" && {unpack} | tar -x ./boot && rm {kernel}_*.deb'
        fields = "deb $(REPO_URI) $(RELEASE) $(COMPONENT)"
        targets = _run("apt-get", "indextargets", "--format", fields, "Origin: Debian")
        flags = ["--variant=essential", f"--include={packages}", f"--customize-hook={hook}"]
        _run("mmdebstrap", *flags, "bookworm", draft, *sorted(set(targets.splitlines())))
        draft.rename(archive)
    return archive


class VirtualMachine:
    """It has only the essential packages and the named ones, and `files` in /srv. It takes root."""

    def __init__(self, directory, packages, files):
        root = directory / "root"
        root.mkdir()
        _run("tar", "--extract", "--numeric-owner", "--file", _debian_with(packages), "-C", root)
        for path in files:
            shutil.copy(path, root / "srv")
        (root / "agent").write_text(_AGENT)
        (root / "agent").chmod(0o755)
        units = root / "etc/systemd/system"
        (units / "agent.service").write_text("[Service]\nExecStart=/agent\n")
        (units / "multi-user.target.wants").mkdir(exist_ok=True)
        (units / "multi-user.target.wants/agent.service").symlink_to("../agent.service")
        _run("mke2fs", "-q", "-t", "ext4", "-d", root, directory / "disk", "2G")

        self.console = directory / "console.log"
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(_SLOW)
        self._answers = self._socket.makefile()
        [kernel] = root.glob("boot/vmlinuz-*")
        options = {
            "-accel": "tcg",
            "-m": "1536",
            "-display": "none",
            "-nic": "none",
            "-kernel": kernel,
            "-append": "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet systemd.getty_auto=no",
            "-drive": "file=disk,format=raw,if=none,id=disk,cache=unsafe",
            "-device": "nvme,drive=disk,serial=disk",
            "-chardev": f"socket,id=agent,fd={theirs.fileno()}",
        }
        command = ["qemu-system-x86_64", *(word for option in options.items() for word in option)]
        command += ["-serial", f"file:{self.console}", "-serial", "chardev:agent"]
        with theirs:
            self._process = subprocess.Popen(
                command, cwd=directory, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )

    def wait_for_boot(self):
        assert self._answers.readline().strip() == "ready", self.console.read_text()

    def try_to(self, command):
        """The exit code and the output of a shell command, run as root."""
        self._socket.sendall(base64.b64encode(command.encode()) + b"\n")
        code, _, output = self._answers.readline().partition(" ")
        return int(code), base64.b64decode(output).decode().strip()

    def run(self, command):
        code, output = self.try_to(command)
        assert code == 0, f"{output}\n{self.journal()}"
        return output

    def wait_for(self, command):
        wait_until(lambda: self.try_to(command)[0] == 0, self.journal, _SLOW / 3)

    def journal(self):
        return self.try_to("journalctl --lines=40 --no-pager")[1]

    def close(self):
        self._process.kill()
        self._process.wait()
        self._answers.close()
        self._socket.close()
