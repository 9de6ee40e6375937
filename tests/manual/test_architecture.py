"""The architecture page describes the code that there is."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "architecture.md").read_text()
SYMBOL = r"`[A-Za-z_]+`"


def folders_in(parent):
    return {path.parent.name for path in (ROOT / parent).glob("*/__init__.py")}


def path_of(name):
    return ROOT / name if (ROOT / name).exists() else ROOT / "gateway" / name


def test_the_diagram_has_every_folder_in_the_order_that_lint_enforces():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (layers,) = (each["layers"] for each in contracts["contracts"] if each["type"] == "layers")

    diagram = PAGE.partition("```text\n")[2].partition("```")[0]
    rows = [row.split()[0] for row in diagram.splitlines()]

    assert rows == layers
    assert set(rows) == folders_in("gateway")


@pytest.mark.parametrize("parent", ["features", "frontends"])
def test_a_table_says_what_every_folder_is_for(parent):
    table = PAGE.partition(f"| In `{parent}/` |")[2].partition("\n\n")[0]

    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == folders_in(f"gateway/{parent}")


def test_every_file_that_it_names_exists():
    named = re.findall(r"`(\w+/[\w/.]*)`", PAGE)

    assert named
    assert [name for name in named if not path_of(name).exists()] == []


def test_every_name_is_in_the_file_that_it_points_to():
    pointers = re.findall(rf"({SYMBOL}(?: and {SYMBOL})?)\s+in\s+`([\w/]+\.py)`", PAGE)

    assert pointers
    for symbols, file in pointers:
        for symbol in re.findall(r"`(\w+)`", symbols):
            defined = rf"^((async )?def |class )?{symbol}\b"
            assert re.search(defined, path_of(file).read_text(), re.MULTILINE), (symbol, file)
