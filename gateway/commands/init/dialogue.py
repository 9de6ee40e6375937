"""Asking for a bot's tokens, and checking each as it is given."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from getpass import getpass

from gateway.commands.init.slots import BotDraft
from gateway.model.errors import StartupError
from gateway.model.findings import Level
from gateway.model.settings import Server
from gateway.ports.failures import DeliveryError
from gateway.ports.setup import Probe
from gateway.text.log_secrets import LOG_SECRETS
from sayso.cli.terminal import print_text

_CHECK_THE_WAY = "Check the network and any --api-url"


def choose_bot(drafts: Sequence[BotDraft], api_url: str | None) -> BotDraft | None:
    """A bot whose credentials work, or None if the person wants none."""
    unpaired = (each for each in drafts if each.value("token") and not each.owner.value)
    if draft := next(unpaired, None):
        print_text(f"The bot {draft.name} has a token, but does not know its owner yet.")
        print_text("If the gateway is running, stop it first: it would take the code.")
        _aim(draft, api_url)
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
        fix = _CHECK_THE_WAY if _is_outage(error) else f"Correct {where}"
        raise StartupError(f"{_cause(error)}. {fix}, then run this again.") from None


def _ask_for_token(drafts: Sequence[BotDraft], api_url: str | None) -> BotDraft | None:
    off = [draft for draft in drafts if not draft.value("token")]
    if not off:
        print_text("config.yaml has no bot that lacks a token, so there is none to set up.")
        return None
    print_text("To get cards on your phone, Sayso needs a bot of its own.")
    for source in dict.fromkeys(draft.setup.token_source for draft in off):
        print_text(f"  {source}")
    while token := _ask("Bot token (hidden; Enter for no bot)"):
        # One that is set already comes last, and is then refused by name.
        draft = next((each for each in (*off, *drafts) if each.setup.owns_token(token)), None)
        if draft is None:
            print_text("That is not a bot's token, as above. Copy all of it, and paste it again.")
            continue
        _aim(draft, api_url)
        draft.fill(draft.slots["token"], token)
        if not draft.owner.value:
            draft.owner.check_fillable()
        if _passes(draft, _say_whose_token):
            return draft
    return None


def _ask_for_credential(draft: BotDraft, key: str, what: str) -> None:
    draft.slots[key].check_fillable()
    while secret := _ask(f"{what} (hidden)"):
        draft.fill(draft.slots[key], secret)
        if _passes(draft, lambda probe: probe.check_credentials()):
            return
    raise StartupError("The bot cannot work without that. Run this again when you have it.")


def _ask(prompt: str) -> str:
    while True:
        try:
            secret = getpass(f"{prompt}: ").strip()
        except EOFError:
            raise KeyboardInterrupt from None
        if re.fullmatch(r"[!-~]*", secret):
            LOG_SECRETS.hide(secret)
            return secret
        print_text("That has a space or a character outside ASCII in it. Paste it again.")


def _aim(draft: BotDraft, api_url: str | None) -> None:
    if api_url:
        draft.fill(draft.slots["apiUrl"], api_url)


def _passes(draft: BotDraft, check: Callable[[Probe], Awaitable[None]]) -> bool:
    try:
        _probe(draft, check)
    except DeliveryError as error:
        fix = f"{_CHECK_THE_WAY}, then paste" if _is_outage(error) else "Paste"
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
