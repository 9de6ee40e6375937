"""The demo's wording, and its other files."""

import tomllib
from importlib.resources import files

FILES = files("templates").joinpath("demo")
WORDS = tomllib.loads(FILES.joinpath("story.toml").read_text(encoding="utf-8"))
