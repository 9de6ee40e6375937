"""Measure Sayso beside its baselines, print a Markdown table, and exit 1 if a target is missed."""

import argparse
import logging
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

from benchmarks import (
    claude_hook,
    cycles,
    fairness,
    flood,
    gate,
    grants,
    history,
    limits,
    postgres,
    press,
    rules,
    startup,
    waits,
)
from benchmarks.comparison import Comparison, as_markdown
from benchmarks.effort import Effort

log = logging.getLogger("benchmarks")

BENCHMARKS: dict[str, Callable[[Path, Effort], list[Comparison]]] = {
    "floor": cycles.beside_the_floor,
    "langgraph": cycles.beside_langgraph,
    "dbos": cycles.beside_dbos,
    "press": press.compare,
    "history": history.compare,
    "waits": waits.compare,
    "confirm": startup.compare,
    "claude-hook": claude_hook.compare,
    "grants": grants.compare,
    "rules": rules.compare,
    "gate": gate.compare,
    "flood": flood.compare,
    "fairness": fairness.compare,
    "limits": limits.compare,
}
_NEEDED_MODULES = {"langgraph": "aiosqlite", "dbos": "dbos"}  # a module that only the extra brings
_OTHER_SPELLINGS = {"calls": ["--wakes"]}


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(argv)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    log.setLevel(logging.DEBUG if args.verbose else logging.INFO)
    effort = Effort(**{flag.name: getattr(args, flag.name) for flag in fields(Effort)})
    comparisons: list[Comparison] = []
    failed = []
    for name in args.names:
        try:
            comparisons += _run(name, args.folder, effort)
        except Exception:
            log.exception("The benchmark %s failed.", name)
            failed.append(name)
    missed = [each for each in comparisons if not each.holds]
    print(as_markdown(comparisons), end="\n\n")
    for each in missed:
        print(f"- Missed: {each.measure}, beside {each.beside}.")
    for name in failed:
        print(f"- Failed to run: {name}.")
    if missed or failed:
        return 1
    print("Every target is met.")
    return 0


def _run(name: str, inside: Path, effort: Effort) -> list[Comparison]:
    log.info("Measuring %s.", name)
    with tempfile.TemporaryDirectory(prefix=".benchmark-", dir=inside) as scratch:
        folder = Path(scratch).resolve()
        folder.chmod(0o711)  # PostgreSQL may run as another user
        comparisons = BENCHMARKS[name](folder, effort)
    for comparison in comparisons:
        log.info("%s", comparison)
    return comparisons


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("names", nargs="*", default=list(BENCHMARKS), help="which to run")
    # Not the system's temporary folder, which is often memory, where a sync costs nothing.
    parser.add_argument("--folder", type=Path, default=".", help="on the disk to measure")
    parser.add_argument("--verbose", action="store_true", help="also log each query of `history`")
    for flag in fields(Effort):
        number, meaning = get_args(flag.type)
        spellings = [f"--{flag.name}", *_OTHER_SPELLINGS.get(flag.name, ())]
        parser.add_argument(*spellings, type=number, default=flag.default, help=meaning)
    args = parser.parse_args(argv)
    if problem := _problem_with(args):
        parser.error(problem)
    return args


def _problem_with(args: argparse.Namespace) -> str | None:
    if sys.platform != "linux":
        return "the benchmarks read processor time and memory as only Linux tells them"
    for flag in fields(Effort):
        if not getattr(args, flag.name) > 0:
            return f"--{flag.name} must be more than 0"
    if args.large <= args.small:
        return "--large must be more than --small"
    if not args.folder.is_dir():
        return f"--folder {args.folder} is not a folder"
    for name in args.names:
        if name not in BENCHMARKS:
            return f"there is no benchmark {name!r}: choose from {', '.join(BENCHMARKS)}"
        if name in _NEEDED_MODULES and not find_spec(_NEEDED_MODULES[name]):
            return f"{name} needs the bench extra: pip install '.[bench]'"
    if "dbos" in args.names and not postgres.programs():
        return "dbos needs PostgreSQL's programs: install them, or put initdb on the PATH"
    return None
