"""A setting that names a risk."""

from gateway.files.spelling import suggest
from gateway.files.values import Value
from gateway.model.risk import Risk


def read_risk(value: Value) -> Risk | None:
    text = value.text()
    try:
        return Risk(text) if text else None
    except ValueError:
        value.fail(f"{value.shown} is not a risk. {suggest(text, list(Risk))}")
        return None
