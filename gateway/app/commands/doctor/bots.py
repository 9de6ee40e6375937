"""Checking each bot with its platform: its tokens, scopes, updates and the chats that it uses."""

import asyncio
from collections.abc import Awaitable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from adapters.registry import PLATFORMS
from gateway.app.commands.doctor.results import Check, Results
from gateway.app.commands.doctor.server import GatewayState
from gateway.app.loaded_config import LoadedConfig
from gateway.core.logic.placement import system_chats
from gateway.model.chats import Chat
from gateway.model.settings import Bot, Config
from gateway.ports.failures import ChatMovedError, DeliveryError, NotNowError
from gateway.ports.setup import Finding, Level, Probe, failure, ok, skipped, warning
from hooks.hook import Notify


@dataclass(frozen=True)
class ChatUse:
    chat: Chat
    what: str
    is_needed: bool = True  # if not, a card that fails there goes to the HITL chat instead


def chats_in_use(loaded: LoadedConfig) -> list[ChatUse]:
    """Each chat once, by its first use."""
    first: dict[Chat, ChatUse] = {}
    for use in _chat_uses(loaded):
        first.setdefault(use.chat, use)
    return list(first.values())


async def check_bots(
    config: Config,
    chats: Sequence[ChatUse],
    gateway: GatewayState,
    listen_seconds: int,
    results: Results,
) -> set[Chat]:
    """Returns the chats that no card could reach."""
    checkups = [
        _BotCheckup(
            bot, [use for use in chats if use.chat.bot == bot.name], gateway, listen_seconds
        )
        for bot in config.bots
    ]
    await asyncio.gather(*(checkup.run(config) for checkup in checkups))
    for checkup in checkups:
        for check, subject, finding in checkup.found:
            results.add(check, finding, subject=subject)
    return {chat for checkup in checkups for chat in checkup.unusable}


def check_system_messages(loaded: LoadedConfig, unusable: Collection[Chat]) -> Iterator[Finding]:
    config, chief = loaded.config, loaded.brain.manifest.chief_role
    on = [bot for bot in config.bots if bot.on]
    chats = system_chats(config, chief)
    lost = "Cards that have no chat show only in the web inbox"
    if usable := [str(chat) for chat in chats if chat not in unusable]:
        yield ok(f"Cards that have no chat go to {' and '.join(usable)}.")
    elif chats:
        yield failure(f"{lost}. Mend what failed above for {' or '.join(map(str, chats))}.")
    elif not on:
        yield warning(f"{lost}, as no bot is on. Add one with `sayso init`.")
    elif all(bot.role not in (None, chief) for bot in on):
        yield failure(f"{lost}, as no bot that is on is the chief's. Give one `role: {chief}`.")
    else:
        yield failure(
            f"{lost}, as the chief's bot has nowhere to post them. Pair the owner with "
            "`sayso init`, or set the bot's hitlChat."
        )


def _chat_uses(loaded: LoadedConfig) -> Iterator[ChatUse]:
    config = loaded.config
    on = [bot for bot in config.bots if bot.on]
    yield from (ChatUse(bot.hitl_chat, "hitlChat") for bot in on if bot.hitl_chat)
    for chat in system_chats(config, loaded.brain.manifest.chief_role):
        yield ChatUse(chat, f"{config.primary_owner.name}'s DM")
    yield from (ChatUse(chat, name) for name, chat in config.chats.items())
    for name, stages in config.routes.items():
        yield from (ChatUse(Chat.parse(it.chat), f"route {name}") for it in stages if it.chat)
    for hook in loaded.hooks.values():
        if isinstance(hook.action, Notify):
            yield ChatUse(hook.action.chat, f"hook {hook.name}")
    for bot in on:
        for person in config.people:
            if user := person.accounts.get(bot.platform):
                yield ChatUse(Chat(bot.name, user), f"{person.name}'s DM", is_needed=False)


@dataclass
class _BotCheckup:
    bot: Bot
    chats: Sequence[ChatUse]
    gateway: GatewayState
    listen_seconds: int
    found: list[tuple[Check, str, Finding]] = field(default_factory=list)
    unusable: set[Chat] = field(default_factory=set)

    async def run(self, config: Config) -> None:
        setup = PLATFORMS[self.bot.platform].setup
        if not self.bot.on:
            self._add(Check.TOKENS, skipped("It has none, so it is off."))
            for use in self.chats:
                self._add_chat(use, warning("Its bot is off. Give it a token with `sayso init`."))
        elif setup is None:
            self._add(Check.TOKENS, skipped(f"{self.bot.platform} bots cannot be probed."))
        else:
            try:
                async with setup.probe(self.bot, config.server) as probe:
                    await self._examine(probe)
            except Exception as error:  # a library may raise anything at a garbled answer
                self._give_up(DeliveryError(f"The answer made no sense ({type(error).__name__})"))
        self._ask_the_gateway()

    async def _examine(self, probe: Probe) -> None:
        try:
            identity = await probe.identify()
            await probe.check_credentials()
        except DeliveryError as error:
            self._give_up(error)
            return
        self._add(Check.TOKENS, ok(f"It works, for {identity}."))
        self._add(Check.SCOPES, *await _findings(probe.check_scopes()))
        for use in self.chats:
            self._add_chat(use, await _check_chat(probe, use.chat))
        # A poll of ours would cut our own gateway's short, and each would blame a competitor.
        seconds = 0 if self.gateway.may_be_running else self.listen_seconds
        self._add(Check.POLLER, *await _findings(probe.check_updates(seconds)))

    def _give_up(self, error: DeliveryError) -> None:
        finding = _finding_for(error)
        self._add(Check.TOKENS, finding)
        for use in self.chats:
            self._add_chat(use, skipped("Its bot cannot be used."))
            if finding.level is Level.FAILURE:
                self.unusable.add(use.chat)

    def _ask_the_gateway(self) -> None:
        """While the gateway runs, only it can notice another program polling for the bot."""
        if not self.bot.on or not self.gateway.may_be_running:
            return
        if self.gateway.bots is None:
            self._add(Check.POLLER, skipped("Only the gateway can tell, while it may be running."))
        elif (health := self.gateway.bots.get(self.bot.name)) is None:
            stale = "The gateway started without this bot. Restart it."
            self._add(Check.GATEWAY, failure(stale))
        else:
            report = f"The gateway reports: {health.detail}"
            self._add(Check.POLLER, ok(report) if health.ready else failure(report))

    def _add(self, check: Check, *findings: Finding) -> None:
        self.found += [(check, self.bot.name, finding) for finding in findings]

    def _add_chat(self, use: ChatUse, finding: Finding) -> None:
        if finding.level is Level.FAILURE:
            self.unusable.add(use.chat)
            finding = finding if use.is_needed else warning(finding.message)
        self.found.append((Check.CHATS, f"{use.chat} ({use.what})", finding))


async def _check_chat(probe: Probe, chat: Chat) -> Finding:
    try:
        return await probe.check_chat(chat)
    except ChatMovedError as move:
        return warning(f"{move} Sayso follows it, but do put the new id in the config.")
    except DeliveryError as error:
        return _finding_for(error)


async def _findings(checking: Awaitable[list[Finding]]) -> list[Finding]:
    try:
        return await checking
    except DeliveryError as error:
        return [_finding_for(error)]


def _finding_for(error: DeliveryError) -> Finding:
    if isinstance(error, NotNowError):
        return warning(f"{error} This was not checked: try again then.")
    if type(error) is DeliveryError:  # the others name their own fix
        advice = "Check the network, any proxy, and the bot's apiUrl."
        return failure(f"{str(error).rstrip('.')}. {advice}")
    return failure(str(error))
