"""Checking each bot with its platform: its tokens, scopes, updates and chats."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field

from adapters.registry import PLATFORMS
from gateway.commands.doctor.chats import ChatUse
from gateway.commands.doctor.results import Check, Results
from gateway.commands.doctor.server import GatewayState
from gateway.model.chats import Chat
from gateway.model.findings import Finding, Level, failure, ok, skipped, warning
from gateway.model.settings import Bot, Config
from gateway.ports.failures import ChatMovedError, DeliveryError, NotNowError
from gateway.ports.setup import Probe


async def check_bots(
    config: Config,
    chats: Sequence[ChatUse],
    gateway: GatewayState,
    listen_seconds: int,
    results: Results,
) -> set[Chat]:
    """Returns the chats that no card could reach."""
    checkups = [
        _Checkup(bot, [use for use in chats if use.chat.bot == bot.name], gateway, listen_seconds)
        for bot in config.bots
    ]
    await asyncio.gather(*(checkup.run(config) for checkup in checkups))
    for checkup in checkups:
        for check, subject, finding in checkup.found:
            results.add(check, finding, subject=subject)
    return {chat for checkup in checkups for chat in checkup.unusable}


@dataclass
class _Checkup:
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
            except Exception as error:  # a library trips over nonsense, but other checks go on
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
        finding = _of_error(error)
        self._add(Check.TOKENS, finding)
        for use in self.chats:
            self._add_chat(use, skipped("Its bot cannot be used."))
            if finding.level is Level.FAILURE:
                self.unusable.add(use.chat)

    def _ask_the_gateway(self) -> None:
        """While it runs, it is the one that meets a competitor."""
        if not self.bot.on or not self.gateway.may_be_running:
            return
        if self.gateway.bots is None:
            self._add(Check.POLLER, skipped("Only the gateway can tell, while it may be running."))
        elif (health := self.gateway.bots.get(self.bot.name)) is None:
            stale = "The gateway started without this bot. Restart it."
            self._add(Check.GATEWAY, failure(stale))
        else:
            said = f"The gateway reports: {health.detail}"
            self._add(Check.POLLER, ok(said) if health.ready else failure(said))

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
        return _of_error(error)


async def _findings(checking: Awaitable[list[Finding]]) -> list[Finding]:
    try:
        return await checking
    except DeliveryError as error:
        return [_of_error(error)]


def _of_error(error: DeliveryError) -> Finding:
    if isinstance(error, NotNowError):
        return warning(f"{error} This was not checked: try again then.")
    if type(error) is DeliveryError:  # the others name their own fix
        advice = "Check the network, any proxy, and the bot's apiUrl."
        return failure(f"{str(error).rstrip('.')}. {advice}")
    return failure(str(error))
