"""Telling whether this process descends from a hook's or a role's command."""

import os
from contextlib import suppress
from pathlib import Path


def started_by_a_gateway() -> bool:
    """Every such command is given this variable. Where there is a /proc, dropping it is no help."""
    if "SAYSO_DELIVERY_ID" in os.environ:
        return True
    with suppress(OSError):  # the first process has no parent, and other users' may be hidden
        process = Path("/proc", str(os.getppid()))
        while not _is_a_gateway(process):
            _state, parent, *_ = (process / "stat").read_bytes().rpartition(b")")[2].split()
            process = Path("/proc", parent.decode())
        return True
    return False


def _is_a_gateway(process: Path) -> bool:
    is_ours = (process / "comm").read_bytes() == b"sayso\n"
    return is_ours and b"serve" in (process / "cmdline").read_bytes().split(b"\0")
