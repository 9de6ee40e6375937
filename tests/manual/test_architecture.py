"""The architecture page describes the folders that there are."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "architecture.md").read_text()
FOLDERS = {path.parent.name for path in ROOT.glob("gateway/*/__init__.py")}


def test_the_diagram_has_every_folder_in_the_order_that_lint_enforces():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (layers,) = (each["layers"] for each in contracts["contracts"] if each["type"] == "layers")

    rows = [row.split() for row in re.findall(r"^│(.*)│", PAGE, re.MULTILINE)]

    assert rows == [layer.split(" | ") for layer in layers]
    assert {folder for row in rows for folder in row} == FOLDERS


def test_the_table_says_what_every_folder_is_for():
    assert set(re.findall(r"`gateway/(\w+)`", PAGE)) == FOLDERS


def test_every_file_that_it_names_exists():
    named = re.findall(r"`(\w+/[\w/]+\.py)`", PAGE)

    assert named
    for name in named:
        assert (ROOT / "gateway" / name).exists() or (ROOT / name).exists(), name
