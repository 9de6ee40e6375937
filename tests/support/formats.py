"""Databases as released versions left them. test_released_formats.py says how to add one."""

import sqlite3
from contextlib import closing

from tests.support.manual import ROOT

FORMATS_FOLDER = ROOT / "tests/gateway/infra/db/formats"
FORMATS = sorted(FORMATS_FOLDER.glob("*.sql"))


def load_dump(dump, gateway):
    """Give the gateway a data folder that holds this dump, and return the folder."""
    data = gateway.folder / "data"
    data.mkdir()
    (data / "encryption.key").write_text("a key for this test alone\n")
    with closing(sqlite3.connect(data / "sayso.db")) as db:
        db.executescript(dump.read_text())
    return data
