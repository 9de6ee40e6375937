"""Released, and so kept: `gateway.processes.group` as one call, with the output as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gateway.processes.group import Group


@dataclass(frozen=True)
class Exit:
    status: int | None  # negative for a signal; None if it ran out of time
    output: str  # the end of standard output and standard error, as they were interleaved


async def run_process(
    command: Sequence[str], stdin: IO[bytes], cwd: Path, env: Mapping[str, str], seconds: float
) -> Exit:
    group = Group(command, stdin, cwd, env, replies=False)
    try:
        ended = await group.wait(seconds)
    except BaseException:
        group.end()
        raise
    return Exit(ended.status, ended.log.decode(errors="replace"))
