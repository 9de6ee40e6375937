"""The gateway's own words, from the macros in `templates/` and a brain's overrides of them.

Templates give plain text. Layout and escaping come afterwards, so no override can let an
asker's text through as markup.
"""

import logging
from collections.abc import Callable, Mapping
from functools import lru_cache
from importlib.resources import files

from jinja2 import StrictUndefined
from jinja2.environment import TemplateModule
from jinja2.runtime import Macro
from jinja2.sandbox import SandboxedEnvironment

log = logging.getLogger(__name__)

_FILES = {
    "card": "cards/card.j2",
    "buttons": "cards/buttons.j2",
    "prompts": "cards/prompts.j2",
    "evidence": "cards/evidence.j2",
    "forms": "cards/forms.j2",
    "grants": "cards/grants.j2",
    "clarifications": "cards/clarifications.j2",
    "conversations": "notices/conversations.j2",
    "secrets": "cards/secrets.j2",
    "summaries": "cards/summaries.j2",
    "private": "cards/private.j2",
    "notes": "cards/notes.j2",
    "away": "notices/away.j2",
    "chat": "notices/chat.j2",
    "comments": "notices/comments.j2",
    "gates": "notices/gates.j2",
    "mcp": "notices/mcp.j2",
    "teams": "notices/teams.j2",
    "turns": "notices/turns.j2",
    "refusals": "notices/refusals.j2",
}
# No trim_blocks: a line break after a tag must still part two words.
_JINJA = SandboxedEnvironment(undefined=StrictUndefined)


class Words:
    def __init__(self, overrides: Callable[[], Mapping[str, str]]) -> None:
        self._overrides = overrides
        folder = files("templates")
        self._built_in = {
            path: folder.joinpath(path).read_text(encoding="utf-8") for path in _FILES.values()
        }

    def __call__(self, phrase: str, /, **facts: object) -> str:
        """Say `<file>.<macro>`, such as `card.footer`."""
        file, name = phrase.split(".")
        path = _FILES[file]
        if source := self._overrides().get(path):
            try:
                macro = getattr(_compile(source), name, None)
                if macro is not None and (text := _call(macro, facts)):
                    return text
            except Exception:  # a mistake in the wording must not keep a card from going out
                log.exception("%s in the brain's templates/%s failed; using ours", name, path)
        return _call(getattr(_compile(self._built_in[path]), name), facts)


@lru_cache(maxsize=32)
def _compile(source: str) -> TemplateModule:
    return _JINJA.from_string(source).module


def _call(macro: Macro, facts: Mapping[str, object]) -> str:
    """Pass only what the macro asks for, so that an override survives our adding a fact."""
    wanted = {name: facts[name] for name in macro.arguments if name in facts}
    return " ".join(macro(**wanted).split())
