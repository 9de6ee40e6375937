"""`sayso after-restore`: what the first start from a `sayso backup` does, for any other restore."""

import argparse
from typing import TYPE_CHECKING

from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples
from sayso.cli.terminal import print_result

if TYPE_CHECKING:
    from gateway.core.context import AppContext


SUMMARY = "void a restored database's approvals, and end its grants and sessions"


def configure(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    add_examples(
        parser,
        "sayso after-restore",
        then="Run it before you start the gateway on a PostgreSQL backup or a snapshot of the "
        "disk. It cannot be undone. A file from `sayso backup` needs no command.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.execution import with_context
    from gateway.app.data_dir import check_key
    from gateway.features.restore.service import make_restore_safe

    async def command(ctx: "AppContext") -> int:
        # What it changes is sealed with the key, and would look forged under another.
        await ctx.read(lambda tables: check_key(ctx.config, tables.db))
        restored = await make_restore_safe(ctx)
        print_result(str(restored), restored.to_json(), as_json=args.json)
        return 0

    return with_context(args, command)
