"""A card's buttons as an inline keyboard."""

from telegram import InlineKeyboardButton, InlineKeyboardMarkup
from telegram.constants import InlineKeyboardButtonLimit, InlineKeyboardMarkupLimit

from adapters.telegram.characters import as_shown
from gateway.model.cards import Button, Card, Style

# Any other style fails the whole message, so a muted button is a plain one.
STYLES = {Style.SUCCESS: "success", Style.PRIMARY: "primary", Style.DANGER: "danger"}

ROW_WIDTH = 36  # characters across a phone; Telegram cuts a label that has no room
PADDING = 2
MAX_PER_ROW = 4

# The cap on a keyboard's size is undocumented. This stays under the smallest that is known to
# have been refused.
MAX_BYTES = 4096
BYTES_PER_BUTTON = 8


def keyboard(card: Card, *, styled: bool = True) -> InlineKeyboardMarkup | None:
    rows = [row for group in card.buttons if group for row in _rows(group)]
    drawn = [[_draw(button, styled) for button in row] for row in rows]
    return InlineKeyboardMarkup(drawn) if drawn else None


def keyboard_fits(card: Card) -> bool:
    buttons = [button for group in card.buttons for button in group]
    size = sum(BYTES_PER_BUTTON + len((_label(each) + each.data).encode()) for each in buttons)
    return (
        len(buttons) <= InlineKeyboardMarkupLimit.TOTAL_BUTTON_NUMBER
        and size <= MAX_BYTES
        and all(len(each.data) <= InlineKeyboardButtonLimit.MAX_CALLBACK_DATA for each in buttons)
    )


def _rows(group: tuple[Button, ...]) -> list[tuple[Button, ...]]:
    """Buttons in a row share its width equally, so the longest label sets how many fit."""
    widest = max(len(button.label) for button in group) + PADDING
    per_row = max(1, min(MAX_PER_ROW, ROW_WIDTH // widest))
    return [group[start : start + per_row] for start in range(0, len(group), per_row)]


def _draw(button: Button, styled: bool) -> InlineKeyboardButton:
    style = STYLES.get(button.style) if styled and button.style else None
    return InlineKeyboardButton(_label(button), callback_data=button.data, style=style)


def _label(button: Button) -> str:
    return as_shown(button.label).strip() or "…"
