"""The reference says what the code does."""

import json
import re

import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.infra.config.problems import ProblemsError
from scripts.reference.config_keys import keys_by_file
from scripts.reference.pages import current_pages

UNKNOWN = "zzzz"
PATHS = {
    "config": "config.yaml",
    "manifest": "brain/constitution/MANIFEST.yaml",
    "role": "brain/role-a.md",
    "hook": "brain/a.hook.md",
    "capability": "brain/engine-capabilities.json",
    "intent": "brain/a.intent.yaml",
    "context": "brain/a.context.md",
}


def test_the_generated_tables_are_current():
    pages = current_pages()

    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]

    assert stale == [], "Run `make docs`, and commit what it changes."


@pytest.mark.parametrize("file", keys_by_file())
def test_a_file_takes_exactly_the_keys_that_are_described(file, tmp_path):
    """Given an unknown key, the loader lists the keys that it takes in that place."""
    for place, settings, described in with_an_unknown_key(keys_by_file()[file]):
        if (file, place) == ("hook", ".filter"):  # its keys are the fields of an event
            continue
        accepted = keys_offered_for(file, settings, tmp_path)
        assert accepted == set(described), f"Give each key of {file}{place} a `Setting`."


def with_an_unknown_key(keys):
    """For the top, and for each key: its place, settings with the unknown key there, its keys."""
    yield "", {UNKNOWN: 1}, keys
    for name, setting in keys.items():
        assert setting.meaning or setting.keys, f"Say what {name} means."
        for place, inner, described in with_an_unknown_key(setting.keys):
            if name == "bots":  # most of a bot is read only once its platform is known
                inner = {"platform": "telegram", **inner}
            value = {"any": inner} if setting.holds.endswith("by name") else inner
            yield f".{name}{place}", {name: value}, described


def keys_offered_for(file, settings, folder):
    text = json.dumps({"email:send": settings} if file == "capability" else settings)
    path = folder / PATHS[file]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\n{text}\n---\n" if path.suffix == ".md" else text)
    (folder / "config.yaml").touch()
    try:
        problems = LoadedConfig.load(folder / "config.yaml").problems
    except ProblemsError as error:
        problems = error.problems
    complaints = [it.message for it in problems if UNKNOWN in (it.key or "")]
    offers = [complaint.partition("Use one of")[2] for complaint in complaints]
    return set(re.findall(r"`(\w+)`", " ".join(offers)))
