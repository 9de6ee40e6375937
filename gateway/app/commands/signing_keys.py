"""`sayso signing-keys`: the public keys that verify receipts, and their rotation."""

import argparse
from typing import TYPE_CHECKING, Any

from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples
from sayso.cli.terminal import print_json, tell

if TYPE_CHECKING:
    from gateway.core.context import AppContext
    from gateway.core.transaction import Transaction

SUMMARY = "print the public keys that verify receipts, or start to sign with the next"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rotate", action="store_true", help="first move on to the next key")
    add_config_option(parser)
    add_examples(
        parser,
        "sayso signing-keys > keys.json",
        "sayso signing-keys --rotate > keys.json",
        then="Earlier receipts still verify. A saved copy of the keys works through one rotation, "
        "so hand out the new copy before the next.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.execution import with_context
    from gateway.app.data_dir import check_key
    from gateway.features.signing.keys import SigningKeys

    def public_keys(txn: "Transaction") -> list[dict[str, Any]]:
        check_key(txn.config, txn.db)  # another encryption key would give other keys
        keys = SigningKeys(txn.db, txn.cipher)
        if args.rotate:
            keys.rotate()
        return keys.public()

    async def command(ctx: "AppContext") -> int:
        keys = await ctx.write(public_keys)
        if args.rotate:
            tell(f"The gateway now signs with the key {keys[0]['kid']}.")
        print_json({"keys": keys})
        return 0

    return with_context(args, command)
