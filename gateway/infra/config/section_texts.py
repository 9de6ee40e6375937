"""Finding a config's sections by their first lines, so that one that is not YAML hides no other."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from gateway.infra.config.files import SavedConfig, SavedFile
from gateway.infra.config.loading import CONFIG_KEYS, ConfigReading, read_config
from gateway.infra.config.problems import ProblemsError, Report, respell
from gateway.infra.config.yaml_tree import parse_yaml
from gateway.ports.surface import Platform

_HEADING = re.compile(r"""(?P<indent> *)["']?(?P<key>[\w-]+)["']? *:""")


@dataclass(frozen=True)
class SectionText:
    text: str
    lines: range  # their numbers in the file


def section_texts(file: SavedFile) -> dict[str, SectionText]:
    """In the file's order."""
    lines = (file.text(Report()) or "").split("\n")
    starts: dict[str, int] = {}
    indent = None
    for index, line in enumerate(lines):
        heading = _HEADING.match(line)
        name = respell(heading["key"], CONFIG_KEYS) if heading else None
        if heading and name and indent in (None, heading["indent"]):
            indent = heading["indent"]
            starts.setdefault(name, index)
    ends = [*starts.values(), len(lines)][1:]
    return {
        name: SectionText("\n".join(lines[start:end]), range(start + 1, end + 1))
        for (name, start), end in zip(starts.items(), ends, strict=True)
    }


def read_what_can_be_read(saved: SavedConfig, platforms: Mapping[str, Platform]) -> ConfigReading:
    """Like `read_config`, but a section that is not YAML is left out, and nothing is raised."""
    try:
        return read_config(saved, platforms)
    except ProblemsError as error:
        syntax_errors = error.problems
    path, lines = saved.file.path, list[str]()
    for section in section_texts(saved.file).values():
        if parse_yaml(section.text, path, Report()):
            # Blank lines stand in for what is left out, so that line numbers are the file's.
            lines += [""] * (section.lines.start - 1 - len(lines)) + section.text.split("\n")
    try:
        rest = read_config(
            replace(saved, file=SavedFile(path, "\n".join(lines).encode())), platforms
        )
    except ProblemsError:
        rest = read_config(replace(saved, file=SavedFile(path)), platforms)
    return replace(rest, saved=saved, syntax_errors=syntax_errors)
