"""Inline keyboards, and what is wrong with them."""

from dataclasses import dataclass

from adapters.simulators.telegram.entities import is_linkable
from adapters.simulators.telegram.errors import bad_request
from adapters.simulators.telegram.protocol import Json, present

STYLES = (None, "default", "primary", "success", "danger")
MAX_DATA_BYTES = 64

# These limits are undocumented. The size is an estimate, just under the smallest keyboard
# that is known to have been refused: 99 numbered buttons with 32 bytes of data each.
MAX_PER_ROW = 8
MAX_BUTTONS = 100
MAX_BYTES = 4096
BYTES_PER_BUTTON = 8


@dataclass(frozen=True)
class Button:
    text: str
    callback_data: str | None = None
    url: str | None = None
    style: str | None = None

    @property
    def size(self) -> int:
        return BYTES_PER_BUTTON + len(f"{self.text}{self.callback_data or self.url}".encode())


Keyboard = tuple[tuple[Button, ...], ...]


def read_keyboard(markup: Json | None) -> Keyboard:
    rows = (markup or {}).get("inline_keyboard", [])
    keyboard = tuple(tuple(map(_read_button, row)) for row in rows if row)
    buttons = [button for row in keyboard for button in row]
    if (
        len(buttons) > MAX_BUTTONS
        or any(len(row) > MAX_PER_ROW for row in keyboard)
        or sum(button.size for button in buttons) > MAX_BYTES
    ):
        raise bad_request("reply markup is too long")
    return keyboard


def keyboard_json(keyboard: Keyboard) -> Json | None:
    rows = [[present(vars(button)) for button in row] for row in keyboard]
    return {"inline_keyboard": rows} if rows else None


def _read_button(fields: Json) -> Button:
    button = Button(
        fields.get("text", ""), fields.get("callback_data"), fields.get("url"), fields.get("style")
    )
    if not button.text.strip():
        raise bad_request("inline keyboard button text must be non-empty")
    if button.style not in STYLES:
        raise bad_request("can't parse inline keyboard button: invalid button style specified")
    if button.url:
        if not is_linkable(button.url):
            raise bad_request(
                f"inline keyboard button URL '{button.url}' is invalid: Wrong HTTP URL"
            )
    elif not button.callback_data:
        raise bad_request(
            "can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard"
        )
    elif len(button.callback_data.encode()) > MAX_DATA_BYTES:
        raise bad_request("BUTTON_DATA_INVALID")
    return button
