"""Running a command as if nothing stood between it and whoever started us."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from sayso.cli.exits import Exit, exit_for_signal

_FORWARDED = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT")


@dataclass(frozen=True)
class Ending:
    code: int  # as a shell would give it
    summary: str
    exited: bool = False  # by itself, so it has had the chance to explain


class Child:
    """Takes over our signals, and keeps them, so that none cuts short the report of its end."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        self._command = command
        self._env = env
        self._process: subprocess.Popen[bytes] | None = None
        self._early_signals: list[int] = []

    def run(self) -> Ending:
        self._take_over_signals()
        started = time.monotonic()
        try:
            # Descriptors that we inherited, as from `<(...)`, are meant for the command.
            self._process = subprocess.Popen(self._command, env=self._env, close_fds=False)
        except OSError as error:
            missing = isinstance(error, FileNotFoundError)
            failure = Exit.COMMAND_NOT_FOUND if missing else Exit.COMMAND_CANNOT_START
            return Ending(failure, f"Could not start {self._command[0]}: {error.strerror}.")
        for number in self._early_signals:
            self._process.send_signal(number)
        code = self._process.wait()
        took = f"after {time.monotonic() - started:.1f} s"
        if code < 0:
            return Ending(exit_for_signal(-code), f"Killed by {_name_of(-code)} {took}.")
        return Ending(code, f"Exit code {code} {took}.", exited=True)

    def _take_over_signals(self) -> None:
        for number in signal.Signals:
            # What is ignored, as under nohup, stays ignored for the command too.
            if number.name in _FORWARDED and signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._forward)

    def _forward(self, number: int, frame: FrameType | None) -> None:
        if self._process is None:
            self._early_signals.append(number)
        # A terminal signals the command itself, and many take a second Ctrl-C for "abort now".
        elif not (_name_of(number) in _FROM_THE_KEYBOARD and _in_the_foreground()):
            self._process.send_signal(number)


def _name_of(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def _in_the_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
