"""Changes to a channel, each with the event that tells the app of it."""

from adapters.simulators.slack.dispatcher import Delivery, Dispatcher
from adapters.simulators.slack.protocol import ApiError
from adapters.simulators.slack.workspace import Channel, Message, Workspace


class Activity:
    def __init__(self, workspace: Workspace, dispatcher: Dispatcher) -> None:
        self._workspace = workspace
        self._dispatcher = dispatcher

    def draft(self, channel: Channel, user: str, text: str, thread: str | None) -> Message:
        """Threads are flat: a reply to a reply joins the root's thread."""
        parent = channel.find(thread)
        root = (parent.thread or parent.ts) if parent else None
        if root in channel.locked_threads:
            raise ApiError("restricted_action_thread_locked")
        return Message(channel.id, self._workspace.new_ts(), user, text, root)

    def publish(self, message: Message) -> Delivery | None:
        channel = self._workspace.channels[message.channel]
        channel.messages.append(message)
        return self._dispatcher.send_channel_event(channel, "history", channel.describe(message))

    def announce_edit(self, message: Message) -> Delivery | None:
        message.edited = True
        channel = self._workspace.channels[message.channel]
        event = {
            "type": "message",
            "subtype": "message_changed",
            "ts": self._workspace.new_ts(),
            "message": channel.describe(message),
        }
        return self._dispatcher.send_channel_event(channel, "history", event)

    def delete(self, message: Message) -> Delivery | None:
        channel = self._workspace.channels[message.channel]
        channel.messages.remove(message)
        event = {
            "type": "message",
            "subtype": "message_deleted",
            "ts": self._workspace.new_ts(),
            "deleted_ts": message.ts,
        }
        return self._dispatcher.send_channel_event(channel, "history", event)

    def join(self, channel: Channel, user: str, inviter: str | None = None) -> Delivery | None:
        channel.members.add(user)
        event = {"type": "member_joined_channel", "user": user}
        if inviter:
            event["inviter"] = inviter
        return self._dispatcher.send_channel_event(channel, "read", event)
