"""The `views.*` methods, and the triggers that let an app open a modal."""

import math
import time
from dataclasses import dataclass

from adapters.simulators.slack.blocks import check_view
from adapters.simulators.slack.protocol import ApiError, Json
from adapters.simulators.slack.workspace import Modal, Workspace


@dataclass
class _Trigger:
    user: str
    expires_at: float
    used: bool = False


class Triggers:
    def __init__(self, workspace: Workspace) -> None:
        self.lifetime = 3.0
        self._workspace = workspace
        self._issued: dict[str, _Trigger] = {}

    def issue(self, user: str) -> str:
        trigger_id = self._workspace.new_id("trigger.")
        self._issued[trigger_id] = _Trigger(user, time.monotonic() + self.lifetime)
        return trigger_id

    def expire_all(self) -> None:
        for trigger in self._issued.values():
            trigger.expires_at = -math.inf

    def exchange(self, trigger_id: str) -> str:
        """Use the trigger up, and return whose it was."""
        trigger = self._issued.get(trigger_id)
        if trigger is None:
            raise ApiError("invalid_trigger_id")
        if trigger.used:
            raise ApiError("exchanged_trigger_id")
        if time.monotonic() > trigger.expires_at:
            raise ApiError("expired_trigger_id")
        trigger.used = True
        return trigger.user


class ViewMethods:
    def __init__(self, workspace: Workspace, triggers: Triggers) -> None:
        self._workspace = workspace
        self._triggers = triggers

    def open(self, arguments: Json) -> Json:
        view = self._accept(arguments, "modal")
        user = self._triggers.exchange(arguments.get("trigger_id", ""))
        self._workspace.modals[user] = Modal(view)
        return {"view": view}

    def publish(self, arguments: Json) -> Json:
        view = self._accept(arguments, "home")
        user = arguments.get("user_id", "")
        if user not in self._workspace.users:
            raise ApiError("user_not_found")
        self._workspace.homes[user] = view
        return {"view": view}

    def _accept(self, arguments: Json, kind: str) -> Json:
        check_view(arguments.get("view"), kind)
        return {**arguments["view"], "id": self._workspace.new_id("V")}
