"""Slack's payloads in the desk's terms."""

from dataclasses import replace

from adapters.mentions import without_address
from adapters.slack.api import Identity
from adapters.slack.drawing import Json
from adapters.slack.text import as_typed, mentioned
from gateway.model.chats import Chat, Message
from gateway.ports.desk import Command, DirectMessage, Press, Reply
from gateway.ports.setup import Heard

# Any other subtype is an edit, a deletion, a join or the like.
NEW_MESSAGE_SUBTYPES = (None, "thread_broadcast", "file_share")


def thread_of(message: Json) -> str | None:
    """The thread that a message sits in. Slack also sets `thread_ts` on a root with replies."""
    root: str | None = message.get("thread_ts")
    return None if root == message["ts"] else root


def read_press(bot: str, payload: Json) -> Press | None:
    """None for an action that is not a button on a message or on the Home tab."""
    container, action, user = payload["container"], payload["actions"][0], payload["user"]["id"]
    if "value" not in action:
        return None
    if is_on_home_tab(payload):
        home = Message(Chat(bot, user), container["view_id"])
        update_id = f"{home.id}:{user}:{action['action_ts']}"
        return Press(update_id, user, home, action["value"], private=True)
    if container["type"] != "message":
        return None
    channel, ts = container["channel_id"], container["message_ts"]
    root = container.get("thread_ts") or payload.get("message", {}).get("thread_ts")
    return Press(
        update_id=f"{channel}:{ts}:{user}:{action['action_ts']}",
        user=user,
        card=Message(Chat(bot, channel, None if root == ts else root), ts),
        data=action["value"],
        private=is_on_ephemeral(payload) or channel.startswith("D"),
    )


def is_on_home_tab(press: Json) -> bool:
    return bool(press["container"]["type"] == "view" and press["view"]["type"] == "home")


def is_on_ephemeral(press: Json) -> bool:
    return bool(press["container"].get("is_ephemeral"))


def read_reply(bot: str, me: Identity, channel: str, message: Json) -> Reply | None:
    """Live events and `conversations.replies` give one message the same `update_id`."""
    if not _is_new_from_a_person(message) or not (root := thread_of(message)):
        return None
    return Reply(
        update_id=f"{channel}:{message['ts']}",
        user=message["user"],
        message=Message(Chat(bot, channel, root), message["ts"]),
        to=root,
        text=_text_of(message, me),
        direct=channel.startswith("D"),
        mentions=_others_mentioned(message, me),
    )


def read_direct_message(bot: str, me: Identity, event: Json) -> DirectMessage | None:
    """A message to the bot outside any thread."""
    if event.get("channel_type") != "im" or not _is_new_from_a_person(event) or thread_of(event):
        return None
    channel, ts = event["channel"], event["ts"]
    text = _text_of(event, me)
    return DirectMessage(f"{channel}:{ts}", event["user"], Message(Chat(bot, channel), ts), text)


def as_command(message: DirectMessage) -> Command:
    command = _command(message.user, message.message.chat, message.text)
    return replace(command, message_id=message.message.id)


def is_a_sentence(command: Command) -> bool:
    """A command in a DM has no slash, and "help me with this" only begins like one."""
    gives_a_length = command.name == "away" and command.argument[:1].isdigit()
    return not gives_a_length and command.argument.lower() not in ("", "on", "off")


def read_slash_command(bot: str, form: Json) -> Command:
    return _command(form["user_id"], Chat(bot, form["channel_id"]), form.get("text") or "")


def read_home_visit(bot: str, event: Json) -> Command | None:
    """The Home tab shows what `pending` answers. Slack sends this event for other tabs too."""
    if event.get("tab") != "home":
        return None
    user = event["user"]
    return Command(user, Chat(bot, event.get("channel") or user), "pending", private=True)


def read_heard(event: Json) -> Heard:
    """An edit holds its text one level down. Slack gives no name without one more scope."""
    user = event["user"] if _is_new_from_a_person(event) else None
    text = as_typed(event.get("message", event).get("text") or "")
    return Heard(text, user, user or "someone", private=event.get("channel_type") == "im")


def _text_of(message: Json, me: Identity) -> str:
    named = (message.get("text") or "").replace(f"<@{me.user}>", f"<@{me.user}|{me.name}>")
    return without_address(as_typed(named), me.name)


def _others_mentioned(message: Json, me: Identity) -> tuple[str, ...]:
    everyone = mentioned(message.get("text") or "")
    return tuple(name for name in everyone if name not in (me.user, message["user"]))


def _command(user: str, chat: Chat, text: str) -> Command:
    name, _, argument = " ".join(text.split()).removeprefix("/").partition(" ")
    return Command(user, chat, name.lower(), private=True, argument=argument)


def _is_new_from_a_person(message: Json) -> bool:
    is_new = message.get("subtype") in NEW_MESSAGE_SUBTYPES
    return is_new and bool(message.get("user")) and not message.get("bot_id")
