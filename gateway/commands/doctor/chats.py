"""The chats that a set-up names, and those that take the cards which name none."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gateway.app.deployment import Deployment
from gateway.model.chats import Chat
from gateway.model.findings import Finding, failure, ok, warning
from gateway.rules.placement import system_chats
from hooks.hook import Notify


@dataclass(frozen=True)
class ChatUse:
    chat: Chat
    what: str
    is_needed: bool = True  # if not, a card that fails there goes to the HITL chat instead


def chats_in_use(deployment: Deployment) -> list[ChatUse]:
    """Each chat once, by its first use."""
    first: dict[Chat, ChatUse] = {}
    for use in _uses(deployment):
        first.setdefault(use.chat, use)
    return list(first.values())


def _uses(deployment: Deployment) -> Iterator[ChatUse]:
    config = deployment.config
    on = [bot for bot in config.bots if bot.on]
    yield from (ChatUse(bot.hitl_chat, "hitlChat") for bot in on if bot.hitl_chat)
    for chat in system_chats(config, deployment.brain.manifest.chief_role):
        yield ChatUse(chat, f"{config.primary_owner.name}'s DM")
    yield from (ChatUse(chat, name) for name, chat in config.chats.items())
    for name, stages in config.routes.items():
        yield from (ChatUse(Chat.parse(it.chat), f"route {name}") for it in stages if it.chat)
    for hook in deployment.hooks.values():
        if isinstance(hook.action, Notify):
            yield ChatUse(hook.action.chat, f"hook {hook.name}")
    for bot in on:
        for person in config.people:
            if user := person.accounts.get(bot.platform):
                yield ChatUse(Chat(bot.name, user), f"{person.name}'s DM", is_needed=False)


def check_system_messages(deployment: Deployment, unusable: Collection[Chat]) -> Iterator[Finding]:
    config, chief = deployment.config, deployment.brain.manifest.chief_role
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
