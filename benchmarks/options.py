"""What every benchmark's command line has: its help, and the folder to work in."""

import argparse
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path


def new_parser(benchmark: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"python -m benchmarks.{benchmark}",
        description=description,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    # Not the system's temporary folder, which is often memory, where a sync costs nothing.
    parser.add_argument("--folder", type=Path, default=".", help="on the disk to measure")
    return parser


def parse(parser: argparse.ArgumentParser, *, positive: Collection[str]) -> argparse.Namespace:
    args = parser.parse_args()
    for name in positive:
        if not getattr(args, name) > 0:
            parser.error(f"--{name} must be more than 0")
    if not args.folder.is_dir():
        parser.error(f"--folder {args.folder} is not a folder")
    return args


@contextmanager
def scratch_folder(inside: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".benchmark-", dir=inside) as name:
        yield Path(name).resolve()
