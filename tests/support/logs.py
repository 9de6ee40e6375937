"""The log of a gateway that runs in the test's own process."""

import logging

from gateway.app.logs import LineFormatter


def log_everything(caplog, monkeypatch):
    """Make `caplog.text` what the log's formatter writes, if every library says all it can."""
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(caplog.handler, "formatter", LineFormatter())
