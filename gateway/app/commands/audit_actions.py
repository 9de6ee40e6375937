"""What each action of `sayso audit` does."""

import argparse
import codecs
import gc
from pathlib import Path

from tqdm import tqdm

from gateway.app.data_dir import check_key
from gateway.core.context import AppContext
from gateway.core.sql.tables import Tables
from gateway.features.audit.head import Head
from gateway.features.audit.jobs import take_checkpoint
from gateway.features.audit.model import Checkpoint, Verification
from gateway.features.audit.service import check_begun
from gateway.features.audit.verifying import Verifier, size_of_record
from gateway.model.errors import InvalidInputError
from gateway.model.json_model import iso
from sayso import UsageError
from sayso.cli.terminal import print_result

_LARGEST_FILE = 10_000_000  # bytes: a checkpoint a day for a lifetime
_OBJECTS_BETWEEN_COLLECTIONS = 2000
_BAR = "Verifying {percentage:3.0f}% {bar} {elapsed}, {remaining} left"


async def act(args: argparse.Namespace, ctx: AppContext) -> int:
    def check(tables: Tables) -> None:
        check_key(ctx.config, tables.db)  # under another key, everything would look forged
        check_begun(tables.db, ctx.cipher)

    await ctx.read(check)
    if args.action == "verify":
        return await _verify(args, ctx)
    checkpoint = await take_checkpoint(ctx)
    print_result(checkpoint, {"checkpoint": checkpoint}, as_json=args.json)
    return 0


async def _verify(args: argparse.Namespace, ctx: AppContext) -> int:
    checkpoints = [it for path in args.checkpoint for it in await _checkpoints_in(path, ctx)]
    total = await ctx.read(size_of_record)
    # A command collects garbage rarely, and so would pile up the batches of a long record.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # `disable=None` draws it only on a terminal.
    with tqdm(total=total, bar_format=_BAR, leave=False, disable=None) as bar:
        found = await Verifier(ctx, checkpoints).verify(bar.update)
    print_result(_in_words(found), found.to_json(), as_json=args.json)
    return 0 if found.intact else 1


async def _checkpoints_in(path: Path, ctx: AppContext) -> list[Checkpoint]:
    try:
        text = _read_text(path)
        return await ctx.read(lambda tables: Head(tables.db, ctx.cipher).read_checkpoints(text))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except InvalidInputError as error:
        raise UsageError(f"Cannot use {path}. {error.message}") from None


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise InvalidInputError(f"It has more than {_LARGEST_FILE:,} bytes.")
    is_from_powershell = content.startswith(codecs.BOM_UTF16_LE)
    return content.decode("utf-16" if is_from_powershell else "utf-8", errors="replace")


def _in_words(found: Verification) -> str:
    if not found.intact:
        lines = [finding.message for finding in found.findings]
        shown = (
            f", of which these are the first {len(lines)}" if found.problems > len(lines) else ""
        )
        lines.append(f"The record is not intact. Problems: {found.problems:,}{shown}.")
        return "\n".join(lines)
    lines = [f"The record is intact. Requests: {found.requests:,}. Links: {found.links:,}."]
    if found.adopted_at:
        lines.append(
            f"Older history, chained as it was found on {iso(found.adopted_at)}: "
            f"{found.adopted:,}. A change before then would not show."
        )
    if found.deleted:
        lines.append(f"Deleted by retention: {found.deleted:,}.")
    if found.checkpoints:
        lines.append(f"Checkpoints that it agrees with: {found.checkpoints:,}.")
    else:
        lines.append("Without --checkpoint, a record that was cut short or replaced could pass.")
    return "\n".join(lines)
