"""A gateway serves only with the key that its database depends on."""

import sqlite3
from contextlib import closing

import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.model.errors import StartupError
from tests.support.secrets import SECRET, ask_secret, fetch, give_secret

VARIABLE = "SAYSO_ENCRYPTION_KEY"
KEY, OTHER_KEY = "0123456789abcdef" * 2, "fedcba9876543210" * 2


async def test_a_missing_or_wrong_key_is_refused_and_nothing_is_lost(
    database, new_gateway, monkeypatch
):
    monkeypatch.setenv(VARIABLE, KEY)
    gateway = await new_gateway(database=database).start()
    ref = await give_secret(gateway, await ask_secret(gateway))
    await gateway.stop()

    monkeypatch.setenv(VARIABLE, OTHER_KEY)
    with pytest.raises(StartupError, match=f"key in {VARIABLE} is not the one"):
        await gateway.start()
    monkeypatch.delenv(VARIABLE)
    with pytest.raises(StartupError, match=r"key is missing.*encryption\.key.*--new-key"):
        await gateway.start()
    async with assembled(LoadedConfig.load(gateway.config_path)):  # as `sayso login` does
        assert not (gateway.folder / "data" / "encryption.key").exists()

    (gateway.folder / "data" / "encryption.key").write_text(KEY)
    await gateway.start()
    assert (await fetch(gateway, ref)).json() == {"value": SECRET}


async def test_a_lost_key_can_be_given_up_on_purpose(gateway, monkeypatch, caplog):
    ref = await give_secret(gateway, await ask_secret(gateway))
    waiting = await gateway.approval()
    await gateway.stop()
    (gateway.folder / "data" / "encryption.key").unlink()
    # Earlier versions did not record their key.
    with closing(sqlite3.connect(gateway.folder / "data" / "sayso.db")) as db, db:
        db.execute("DELETE FROM facts")
    with pytest.raises(StartupError, match="key is missing"):
        await gateway.start()
    monkeypatch.setenv(VARIABLE, OTHER_KEY)
    with pytest.raises(StartupError, match="is not the one"):
        await gateway.start()

    await gateway.start(new_key=True)
    await gateway.stop()
    await gateway.start()

    assert (await gateway.approve(waiting)).status_code == 200
    assert (await fetch(gateway, ref)).json()["error"]["code"] == "secret_unreadable"
    assert "Stored secrets (1) were encrypted under another key" in caplog.text
