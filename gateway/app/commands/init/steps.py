"""The steps of `sayso init`: choose a bot, pair its owner, and write the folder.

Nothing is written until the last question is settled.
"""

import argparse
import asyncio
import hmac
import os
import re
import secrets
import shlex
import sys
import textwrap
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from getpass import getpass
from pathlib import Path

from gateway.app.commands.init.drafts import BotDraft, DraftConfig
from gateway.app.commands.init.folder import BRAIN, GITIGNORE, Folder
from gateway.frontends.inbox.first_request import program
from gateway.infra.config.fields import is_base_url
from gateway.infra.config.problems import ProblemsError
from gateway.infra.processes.ancestry import started_by_a_gateway
from gateway.infra.text.redaction import LOG_SECRETS
from gateway.infra.text.wording import Words
from gateway.model.errors import StartupError
from gateway.model.settings import Server
from gateway.ports.failures import DeliveryError
from gateway.ports.setup import Level, Pairing, Probe
from sayso import UsageError
from sayso.cli.terminal import harmless, one_line, print_json, print_text, tell

_LONGEST_WAIT = 3600
_LABELS = {"written": "Wrote   ", "kept": "Kept    ", "extended": "Added to"}

_CHECK_THE_NETWORK = "Check the network and any --api-url"

# A pairing code has 60 bits, and is easy to type on a phone: no two characters look alike.
_CODE_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_CODE_LENGTH = 12


def set_up(args: argparse.Namespace) -> int:
    if args.api_url is not None and not is_base_url(args.api_url):
        raise UsageError("--api-url takes a web address, such as https://bots.example.com.")
    if not 1 <= args.expires <= _LONGEST_WAIT:
        raise UsageError(f"--expires takes 1 to {_LONGEST_WAIT} seconds.")
    try:
        _set_up(args, Folder(args.folder))
    except ProblemsError as error:
        print(harmless(str(error)), file=sys.stderr)
        return 1
    except (StartupError, DeliveryError) as error:
        tell(LOG_SECRETS.redact(str(error)))
        return 1
    return 0


def _set_up(args: argparse.Namespace, folder: Folder) -> None:
    folder.check_writable()
    config = DraftConfig(folder.config_path, folder.dotenv)
    write = partial(folder.write, with_brain=config.brain in ("", BRAIN))
    # Whoever pairs becomes an owner, so only a person at a terminal is asked.
    is_interactive = (
        sys.stdin.isatty() and sys.stdout.isatty() and not (args.json or started_by_a_gateway())
    )
    draft = _choose_bot(config.drafts(), args.api_url) if is_interactive else None
    if draft and not draft.owner.value:
        draft.owner.check_fillable()
        outcome = asyncio.run(_pair(draft, args.expires, write))
    else:
        outcome = write(draft.variables if draft else {})

    if args.json:
        print_json({"folder": str(folder.path), "files": outcome})
        return
    for entry, what in outcome.items():
        print_text(f"{_LABELS[what]} {folder.path / entry}")
    if exposed := " and ".join(folder.secrets_not_ignored()):
        print_text(f"Keep secrets out of git: add {exposed} to {folder.path / GITIGNORE}.")
    print_text(_next_steps(folder, has_bot=draft is not None or config.has_paired_bot))


def _choose_bot(drafts: Sequence[BotDraft], api_url: str | None) -> BotDraft | None:
    """A bot whose credentials work, or None if the person wants none."""
    unpaired = (each for each in drafts if each.value("token") and not each.owner.value)
    if draft := next(unpaired, None):
        print_text(f"The bot {draft.name} has a token, but does not know its owner yet.")
        print_text("If the gateway is running, stop it first: it would take the code.")
        _set_api_url(draft, api_url)
        _require_working_token(draft)
    elif not (draft := _ask_for_token(drafts, api_url)):
        return None
    for key, what in draft.setup.asks_for.get(draft.bot.mode, {}).items():
        if not draft.value(key):
            _ask_for_credential(draft, key, what)
    _probe(draft, _require_scopes)
    if draft.owner.value:
        print_text("The owner's id is set already. Write to the bot once, so that it may answer.")
    return draft


def _require_working_token(draft: BotDraft) -> None:
    try:
        _probe(draft, _say_whose_token)
    except DeliveryError as error:
        slot = draft.slots["token"]
        where = f"{slot.variable} in .env or the environment" if slot.variable else slot.where
        fix = _CHECK_THE_NETWORK if _is_outage(error) else f"Correct {where}"
        raise StartupError(f"{_cause(error)}. {fix}, then run this again.") from None


def _ask_for_token(drafts: Sequence[BotDraft], api_url: str | None) -> BotDraft | None:
    off = [draft for draft in drafts if not draft.value("token")]
    if not off:
        print_text("config.yaml has no bot that lacks a token, so there is none to set up.")
        return None
    print_text("To get cards on your phone, Sayso needs a bot of its own.")
    for source in dict.fromkeys(draft.setup.token_source for draft in off):
        print_text(f"  {source}")
    while token := _ask_for_secret("Bot token (hidden; Enter for no bot)"):
        # One that is set already comes last, and is then refused by name.
        draft = next((each for each in (*off, *drafts) if each.setup.owns_token(token)), None)
        if draft is None:
            print_text("That is not a bot's token, as above. Copy all of it, and paste it again.")
            continue
        _set_api_url(draft, api_url)
        draft.fill(draft.slots["token"], token)
        if not draft.owner.value:
            draft.owner.check_fillable()
        if _passes(draft, _say_whose_token):
            return draft
    return None


def _ask_for_credential(draft: BotDraft, key: str, what: str) -> None:
    draft.slots[key].check_fillable()
    while secret := _ask_for_secret(f"{what} (hidden)"):
        draft.fill(draft.slots[key], secret)
        if _passes(draft, lambda probe: probe.check_credentials()):
            return
    raise StartupError("The bot cannot work without that. Run this again when you have it.")


def _ask_for_secret(prompt: str) -> str:
    while True:
        try:
            secret = getpass(f"{prompt}: ").strip()
        except EOFError:
            raise KeyboardInterrupt from None
        if re.fullmatch(r"[!-~]*", secret):
            LOG_SECRETS.hide(secret)
            return secret
        print_text("That has a space or a character outside ASCII in it. Paste it again.")


def _set_api_url(draft: BotDraft, api_url: str | None) -> None:
    if api_url:
        draft.fill(draft.slots["apiUrl"], api_url)


def _passes(draft: BotDraft, check: Callable[[Probe], Awaitable[None]]) -> bool:
    try:
        _probe(draft, check)
    except DeliveryError as error:
        fix = f"{_CHECK_THE_NETWORK}, then paste" if _is_outage(error) else "Paste"
        print_text(f"{_cause(error)}. {fix} it again.")
        return False
    return True


def _cause(error: DeliveryError) -> str:
    """What follows the first sentence is advice for a gateway that is running."""
    return LOG_SECRETS.redact(str(error).partition(". ")[0].rstrip("."))


def _is_outage(error: DeliveryError) -> bool:
    return type(error) is DeliveryError


def _probe(draft: BotDraft, check: Callable[[Probe], Awaitable[None]]) -> None:
    async def run() -> None:
        async with draft.setup.probe(draft.bot, Server()) as probe:
            await check(probe)

    asyncio.run(run())


async def _say_whose_token(probe: Probe) -> None:
    print_text(f"The token works. It is for {await probe.identify()}.")


async def _require_scopes(probe: Probe) -> None:
    for finding in await probe.check_scopes():
        if finding.level is Level.FAILURE:
            raise StartupError(finding.message)
        if finding.level is Level.WARNING:
            print_text(finding.message)


async def _pair(
    draft: BotDraft, seconds: int, write: Callable[[Mapping[str, str]], dict[str, str]]
) -> dict[str, str]:
    """The bot tells the owner that they are paired only once the files are written."""
    async with draft.setup.pairing(draft.bot) as pairing:
        user = await _wait_for_owner(pairing, seconds)
        draft.fill(draft.owner, user)
        outcome = write(draft.variables)
        try:
            await pairing.tell(user, Words(overrides=dict)("chat.paired"))
        except DeliveryError as error:
            tell(f"You are paired, but the bot could not say so. {error}")
    return outcome


async def _wait_for_owner(pairing: Pairing, seconds: int) -> str:
    """The user who sends the code in a private chat, within this time."""
    code = _show_new_code(pairing)
    print_text(f"Waiting up to {seconds} s. Whoever sends the code becomes the owner.")
    try:
        async with asyncio.timeout(seconds):
            while True:
                message = await pairing.hear()
                if message.private and message.user:
                    if _is_the_code(message.text, code):
                        print_text(f"The code came from {one_line(message.name)}.")
                        return message.user
                    print_text(f"{one_line(message.name)} sent something else. Still waiting.")
                elif _normalized(code) in _normalized(message.text):
                    print_text("Others may have seen that code, so it is void. Here is a new one.")
                    code = _show_new_code(pairing)
    except TimeoutError:
        raise StartupError("The code has expired. Run this again for a new one.") from None


def _show_new_code(pairing: Pairing) -> str:
    characters = "".join(secrets.choice(_CODE_ALPHABET) for _ in range(_CODE_LENGTH))
    code = "-".join(textwrap.wrap(characters, 4))
    print_text(f"\n{pairing.invitation(code)}\n")
    return code


def _is_the_code(text: str, code: str) -> bool:
    """A message is one guess: the code must end it, as it does after a link's own command."""
    wanted = _normalized(code)
    return hmac.compare_digest(_normalized(text)[-len(wanted) :], wanted)


def _normalized(text: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", text.upper())


def _next_steps(folder: Folder, *, has_bot: bool) -> str:
    sayso = program()
    go_there = "" if folder.path == Path.cwd() else f"cd {shlex.quote(str(folder.path))} && "
    lines = [
        "\nStart the gateway, or restart it if it is running:",
        f"  {go_there}{sayso} serve",
        "Then ask, from a second terminal:",
        f'  {sayso} confirm "Deploy v2?"',
        f"`{sayso} doctor` checks the whole set-up.",
    ]
    if named := os.environ.get("SAYSO_CONFIG"):
        lines.append(f"SAYSO_CONFIG is set, so those commands read {named}.")
    if not has_bot:
        lines.append(f"To add a bot and pair with it, run `{sayso} init` there, on a terminal.")
    return "\n".join(lines)
