"""Cleaning up after a command if the gateway dies first, even by `kill -9`.

The system closes a dead process's pipes, however it died. So a shell waits on a pipe that only
the gateway writes to, and acts when that closes.
"""

import subprocess
from contextlib import suppress
from pathlib import Path

_SECONDS_TO_SWEEP = 5

# The gateway may die after starting the command and before naming it. Where there is a /proc,
# the command is then found by its standard input.
# What left the group, as with `setsid`, is found there by the mark in its environment. One may
# start another while it is being found, so the search is made again.
_SCRIPT = """
if read -r group; then
  read -r _ || kill -s KILL -- "-$group"
else
  for process in /proc/[0-9]*; do
    [ "$process/fd/0" -ef "$2" ] && kill -s KILL -- "-${process#/proc/}"
  done
fi
for round in 1 2 3 4 5; do
  [ "$3" ] || break
  strays=$(grep -lsF -e "$3" /proc/[0-9]*/environ)
  [ "$strays" ] || break
  for stray in $strays; do
    stray=${stray#/proc/}
    kill -s KILL "${stray%/environ}"
  done
done
rm -rf -- "$1"
"""


class Warden:
    def __init__(self, folder: Path, stdin: Path, mark: str) -> None:
        """Start it before the command, so that no command runs unwatched."""
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "sayso-warden", str(folder), str(stdin), mark],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
        )

    def watch(self, group: int) -> None:
        assert self._shell.stdin is not None
        self._shell.stdin.write(f"{group}\n".encode())

    def sweep(self) -> None:
        """Once the group has ended, end what left it. Blocks for a moment."""
        with suppress(subprocess.TimeoutExpired):  # a process can be stuck in the kernel
            self._shell.communicate(b"ended\n", _SECONDS_TO_SWEEP)

    def dismiss(self) -> None:
        """Blocks for a moment."""
        with self._shell:
            self._shell.kill()
