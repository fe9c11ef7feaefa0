"""The `slipway` command on a terminal."""

import contextlib
import fcntl
import os
import struct
import termios

from support.waiting import TIMEOUT, wait_until


class Terminal(contextlib.AbstractContextManager):
    def __init__(self, cli, *words):
        self.descriptor, far = os.openpty()
        os.set_blocking(self.descriptor, False)
        self.resize(30, 120)
        self.output = ""
        cli.env["TERM"] = "xterm"
        self.process = cli.spawn(
            *words,
            stdin=far,
            stdout=far,
            stderr=far,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(far)

    def __exit__(self, *_):
        os.close(self.descriptor)

    def resize(self, rows, columns):
        fcntl.ioctl(self.descriptor, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.descriptor, text.encode())

    def read(self):
        """All that it has shown so far."""
        with contextlib.suppress(OSError):
            while piece := os.read(self.descriptor, 1 << 16):
                self.output += piece.decode(errors="replace")
        return self.output

    def wait_for(self, text):
        wait_until(lambda: text in self.read(), lambda: f"{text!r} in:\n{self.output}")

    def finish(self):
        """Its exit code."""
        wait_until(lambda: self.read() and self.process.poll() is not None, "the command's end")
        return self.process.wait(TIMEOUT)
