"""A Python is linked to one SQLite, so these tests change only the version that it reports."""

import sqlite3

import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.infra.db.opening import inspecting
from gateway.model.errors import StartupError
from tests.support.economies import lay_empty_database


def report_version(monkeypatch, *version):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    monkeypatch.setattr(sqlite3, "sqlite_version", ".".join(map(str, version)))


async def test_too_old_a_sqlite_is_refused_by_the_gateway_and_the_doctor(new_gateway, monkeypatch):
    gateway = new_gateway()
    lay_empty_database(gateway.folder / "data")
    report_version(monkeypatch, 3, 34, 1)
    refusal = r"needs SQLite 3\.35 or later, and this Python has 3\.34\.1"

    with pytest.raises(StartupError, match=refusal):
        await gateway.start()
    config = LoadedConfig.load(gateway.config_path).config
    with pytest.raises(StartupError, match=refusal), inspecting(config):
        pass


async def test_the_oldest_sqlite_that_is_named_is_taken(new_gateway, monkeypatch):
    report_version(monkeypatch, 3, 35, 0)

    gateway = await new_gateway().start()

    assert (await gateway.approval())["requestStatus"] == "pending"
