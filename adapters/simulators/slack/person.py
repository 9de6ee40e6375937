"""What a member of the workspace can do, and see."""

from collections.abc import Mapping

from adapters.simulators.slack.activity import Activity
from adapters.simulators.slack.appearance import Appearance, appearance_of, buttons_in
from adapters.simulators.slack.blocks import check_message_blocks
from adapters.simulators.slack.dispatcher import Delivery, Dispatcher
from adapters.simulators.slack.modal_state import Given, inputs_of, state_of
from adapters.simulators.slack.protocol import Json
from adapters.simulators.slack.response_urls import ResponseUrls
from adapters.simulators.slack.typed_text import encode_typed, escape
from adapters.simulators.slack.view_methods import Triggers
from adapters.simulators.slack.workspace import (
    APP_ID,
    BOT_USER,
    TEAM_ID,
    Ephemeral,
    Message,
    Modal,
    Workspace,
)


class Person:
    """Writing returns at once. The async methods return whether the app acknowledged in time."""

    def __init__(
        self,
        user: str,
        workspace: Workspace,
        activity: Activity,
        dispatcher: Dispatcher,
        triggers: Triggers,
        response_urls: ResponseUrls,
    ) -> None:
        self.id = user
        self.last_delivery: Delivery | None = None  # None if the app was not to hear of it
        self._workspace = workspace
        self._activity = activity
        self._dispatcher = dispatcher
        self._triggers = triggers
        self._response_urls = response_urls

    @property
    def ephemerals(self) -> list[Ephemeral]:
        return [shown for shown in self._workspace.ephemerals if shown.user == self.id]

    @property
    def modal(self) -> Modal | None:
        return self._workspace.modals.get(self.id)

    @property
    def home(self) -> Appearance | None:
        view = self._workspace.homes.get(self.id)
        return appearance_of("", view["blocks"]) if view else None

    def say(
        self,
        channel: str,
        text: str,
        *,
        thread: str | None = None,
        subtype: str | None = None,
        bot_id: str | None = None,
    ) -> Message:
        """`subtype` is such as `thread_broadcast`. With `bot_id`, an app writes in their name."""
        encoded = encode_typed(text, self._workspace)
        message = self._activity.draft(self._workspace.channels[channel], self.id, encoded, thread)
        message.subtype = subtype
        message.bot_id = bot_id
        self.last_delivery = self._activity.publish(message)
        return message

    def edit(self, message: Message, text: str) -> None:
        message.text = encode_typed(text, self._workspace)
        self.last_delivery = self._activity.announce_edit(message)

    def delete(self, message: Message) -> None:
        self.last_delivery = self._activity.delete(message)

    def invite_bot(self, channel: str, *, named: bool = True) -> None:
        joined, inviter = self._workspace.channels[channel], self.id if named else None
        self.last_delivery = self._activity.join(joined, BOT_USER, inviter)

    def make_private(self, channel: str) -> None:
        """Slack then says that each member joined, with no inviter."""
        converted = self._workspace.channels[channel]
        converted.private = True
        self.last_delivery = self._activity.join(converted, BOT_USER)

    def share_externally(self, channel: str) -> str:
        """An older private channel gets another id when it is shared. Returns that id."""
        shared = self._workspace.channels.pop(channel)
        shared.id = self._workspace.new_id("C")
        self._workspace.channels[shared.id] = shared
        for message in shared.messages:
            message.channel = shared.id
        ids = {"old_channel_id": channel, "new_channel_id": shared.id}
        self.last_delivery = self._dispatcher.send_event({"type": "channel_id_changed", **ids})
        return shared.id

    def open_home(self) -> None:
        channel = self._workspace.dm(self.id).id
        event = {"type": "app_home_opened", "user": self.id, "channel": channel, "tab": "home"}
        self.last_delivery = self._dispatcher.send_event(event)

    async def press(self, message: Message, value: str) -> bool:
        """The message need not show a button with this value: clients can be out of date."""
        return await self.begin_press(message, value).ack is not None

    def begin_press(self, message: Message, value: str) -> Delivery:
        channel = self._workspace.channels[message.channel]
        described = channel.describe(message)
        container = {"type": "message", "channel_id": channel.id, "message_ts": message.ts}
        if "thread_ts" in described:
            container["thread_ts"] = described["thread_ts"]
        action = {**_button(message, value), "action_ts": self._workspace.new_ts()}
        return self._interact(
            "block_actions",
            container=container,
            channel={"id": channel.id, "name": channel.name},
            message=described,
            actions=[action],
        )

    async def press_on_home(self, value: str) -> bool:
        """Such a press names no channel or message."""
        view = self._workspace.homes[self.id]
        container = {"type": "view", "view_id": view["id"]}
        return await self._press_elsewhere(value, container=container, view=view)

    async def press_on_ephemeral(self, shown: Ephemeral, value: str) -> bool:
        """Slack does not keep the message, so the press does not hold it."""
        where = {"channel_id": shown.channel, "message_ts": self._workspace.new_ts()}
        return await self._press_elsewhere(
            value,
            container={"type": "message", **where, "is_ephemeral": True},
            channel={"id": shown.channel},
            response_url=self._response_urls.issue(shown),
        )

    async def submit(self, given: str | Mapping[str, Given]) -> bool:
        """Fill in the open modal, by label or its one input. It stays open unless accepted."""
        modal = self._workspace.modals[self.id]
        if isinstance(given, str):
            (label,) = inputs_of(modal.view)
            given = {label: given}
        values = state_of(modal.view, {**modal.given, **given})
        modal.given.update(given)
        view = {**modal.view, "state": {"values": values}}
        ack = await self._interact("view_submission", view=view).ack
        if ack is None:
            return False
        if ack.get("response_action") == "errors":
            modal.errors = {name: why for name, why in ack["errors"].items() if name in values}
        else:
            self._workspace.modals.pop(self.id, None)
        return True

    async def slash(self, channel: str, command: str, text: str = "") -> bool:
        """What the app puts in its ack is shown to this person alone."""
        if "commands" not in self._workspace.scopes:
            return False
        form = {
            "command": command,
            "text": escape(text),
            "user_id": self.id,
            "channel_id": channel,
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "trigger_id": self._triggers.issue(self.id),
        }
        self.last_delivery = self._dispatcher.send("slash_commands", form)
        ack = await self.last_delivery.ack
        if ack:
            check_message_blocks(ack.get("blocks", []))
            answer = appearance_of(ack.get("text", ""), ack.get("blocks", []))
            self._workspace.ephemerals.append(Ephemeral(channel, self.id, None, answer))
        return ack is not None

    async def _press_elsewhere(self, value: str, **details: object) -> bool:
        button = {"type": "button", "action_id": value, "block_id": "generated", "value": value}
        action = {**button, "action_ts": self._workspace.new_ts()}
        return await self._interact("block_actions", actions=[action], **details).ack is not None

    def _interact(self, kind: str, **details: object) -> Delivery:
        payload = {
            "type": kind,
            "api_app_id": APP_ID,
            "team": {"id": TEAM_ID},
            "user": {"id": self.id, "name": self._workspace.users[self.id], "team_id": TEAM_ID},
            "trigger_id": self._triggers.issue(self.id),
            **details,
        }
        self.last_delivery = self._dispatcher.send("interactive", payload)
        return self.last_delivery


def _button(message: Message, value: str) -> Json:
    for position, block in enumerate(message.blocks):
        for button in buttons_in(block):
            if button.get("value") == value:
                block_id = block.get("block_id", f"generated{position}")
                return {"action_id": "generated", "block_id": block_id, **button}
    return {"type": "button", "action_id": "gone", "block_id": "gone", "value": value}
