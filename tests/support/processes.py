"""Looking at processes that a hook started."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path


def is_running(pid):
    """A zombie has ended, though it stays listed where nothing reaps orphans."""
    if Path("/proc/self").exists():
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False
    return subprocess.run(["ps", "-p", str(pid)], capture_output=True).returncode == 0


def children():
    """The ids of this process's own children."""
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if stat.read_text().rpartition(") ")[2].split()[1] == str(os.getpid()):
                found.add(stat.parent.name)
    return found


def lines_of(path):
    """The whole lines that have been written to a file so far."""
    return path.read_text().split("\n")[:-1] if path.exists() else []
