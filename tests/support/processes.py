"""Looking at processes that a hook started."""

import subprocess
from pathlib import Path


def is_running(pid):
    """A zombie has ended, though it stays listed where nothing reaps orphans."""
    if Path("/proc/self").exists():
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False
    return subprocess.run(["ps", "-p", str(pid)], capture_output=True).returncode == 0


def lines_of(path):
    """The whole lines that have been written to a file so far."""
    return path.read_text().split("\n")[:-1] if path.exists() else []
