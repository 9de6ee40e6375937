"""Cleaning up after a command if the gateway dies first, even by `kill -9`.

The system closes a dead process's pipes, however it died. So a shell waits on a pipe that only
the gateway writes to, and acts when that closes.
"""

import subprocess
from pathlib import Path

# The gateway may die after starting the command and before naming it. Where there is a /proc,
# the command is then found by its standard input.
_SCRIPT = """
if read -r group; then
  read -r _
  kill -s KILL -- "-$group"
else
  for process in /proc/[0-9]*; do
    [ "$process/fd/0" -ef "$2" ] && kill -s KILL -- "-${process#/proc/}"
  done
fi
rm -rf -- "$1"
"""


class Warden:
    def __init__(self, folder: Path, stdin: Path) -> None:
        """Start it before the command, so that no command runs unwatched."""
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "sayso-warden", str(folder), str(stdin)],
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

    def dismiss(self) -> None:
        """Blocks for a moment."""
        self._shell.kill()
        self._shell.communicate()
