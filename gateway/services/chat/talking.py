"""Whether a bot would talk in a chat, so that no card or help text promises it falsely."""

from gateway.model.brain import Brain, Role
from gateway.model.chats import Chat
from gateway.model.settings import Config
from gateway.services import admitting
from gateway.store.tx import Tx


def talking_role(tx: Tx, config: Config, brain: Brain, chat: Chat) -> Role | None:
    """The role of the chat's bot, if something runs it and the chat is admitted."""
    bot = config.bot(chat.bot)
    role = brain.roles.get(bot.role or brain.manifest.chief_role) if bot else None
    if role is None or not role.can_run(config.default_run):
        return None
    return None if admitting.barring(tx, config, chat) else role
