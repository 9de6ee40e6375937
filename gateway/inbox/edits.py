"""An approval's editable values on its page."""

from typing import Any

from gateway.inbox.form_fields import WebForm, data_from, web_form
from gateway.inbox.forms import Form
from gateway.model.errors import SaysoError, ValuesChangedError
from gateway.rules.sheets import Sheet


def edit_form(sheet: Sheet, typed: Form, error: SaysoError | None) -> WebForm:
    """What was typed over earlier values is dropped: it would undo an edit unseen."""
    return web_form(sheet.schema, typed if _is_current(sheet, typed) else Form(), error)


def approved_data(sheet: Sheet, typed: Form) -> dict[str, Any] | None:
    if not _is_current(sheet, typed):
        raise ValuesChangedError(
            "Someone has edited the values meanwhile, so nothing was approved. Look at them again."
        )
    return sheet.response(data_from(sheet.schema, typed)).data


def _is_current(sheet: Sheet, typed: Form) -> bool:
    return typed.text("seal") == sheet.seal
