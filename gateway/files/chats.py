"""A setting that names a chat."""

from gateway.files.spelling import closest
from gateway.files.values import Value
from gateway.model.chats import Chat
from gateway.model.settings import Config


def read_chat(value: Value, config: Config) -> Chat | None:
    text = value.text()
    if not text:
        return None
    try:
        return config.resolve_chat(text)
    except ValueError as error:
        name, colon, _ = text.partition(":")
        known = [bot.name for bot in config.bots] if colon else list(config.chats)
        similar = None if name in known else closest(name, known)
        value.fail(f"{error} Did you mean `{similar}`?" if similar else str(error))
        return None
