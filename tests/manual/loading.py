"""Giving the manual's config and brain files to the real loaders."""

import base64
import re

from ruamel.yaml import YAML

from gateway.app.loaded_config import LoadedConfig
from gateway.infra.config.brain import is_brain_file
from gateway.infra.config.problems import ProblemsError
from hooks.loading import hook_name
from tests.support.manual import ROOT, blocks_in

# What the examples take for granted in the config, unless they have that section.
SECTIONS = {
    "people": "[{name: ada, owner: true, telegram: 1001, slack: U01ADA}]",
    "keys": "[{name: ci, token: ci-0123456789abcdef}]",
}

# A variable's value, by the end of its name.
VALUES = {
    "TELEGRAM_BOT_TOKEN": "123456789:" + "A" * 35,
    "DATABASE_URL": "postgresql://sayso@db.example/sayso",
    "_SECRET": "whsec_" + base64.b64encode(bytes(32)).decode(),
    "_ID": "1001",
}


def problems_with(block, folder, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", block.page.read_text(encoding="utf-8")):
        monkeypatch.setenv(name, value_of(name))
    write_brain_files(block.page, folder)
    if block.mark == "dotenv":
        config = (ROOT / "config.yaml").read_text()
        write_dotenv(block.page, folder, read_by=config)
    else:
        config = completed("" if block.mark else block.code)
    (folder / "config.yaml").write_text(config, encoding="utf-8")
    try:
        return [str(problem) for problem in LoadedConfig.load(folder / "config.yaml").problems]
    except ProblemsError as error:
        return [str(problem) for problem in error.problems]


def value_of(variable):
    fitting = (value for ending, value in VALUES.items() if variable.endswith(ending))
    return next(fitting, f"{variable}-0123456789abcdef")


def completed(fragment):
    given = YAML().load(fragment) or {}
    return fragment + "".join(f"{key}: {SECTIONS[key]}\n" for key in SECTIONS if key not in given)


def write_dotenv(page, folder, read_by):
    lines = "".join(block.code for block in blocks_in(page) if block.mark == "dotenv")
    names = re.findall(r"^\w+", lines, re.MULTILINE)
    assert [name for name in names if f"${{{name}:" not in read_by] == [], "nothing reads these"
    (folder / ".env").write_text(lines)


def write_brain_files(page, folder):
    """All of a page's, as they may refer to each other."""
    files = {}
    for block in blocks_in(page):
        if block.mark.startswith("brain "):
            name = block.mark.removeprefix("brain ")
            assert is_brain_file(name) or hook_name(name), f"{name} would not be loaded"
            is_front_matter = block.language == "yaml" and name.endswith(".md")
            files[name] = f"---\n{block.code}---\n" if is_front_matter else block.code
    for name, text in files.items():
        path = folder / "brain" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
