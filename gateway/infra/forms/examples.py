"""An example of what to type in a field: the asker's own, or one made from its format or pattern.

It is only a guess, so `Schema` drops any that the field would not take.
"""

from dataclasses import dataclass
from itertools import cycle, islice
from string import ascii_lowercase, ascii_uppercase

import re2

from gateway.infra.forms.fields import FORMATS
from gateway.infra.forms.keywords import Json
from gateway.infra.forms.patterns import LOOKAROUND_KEYWORD, TOKEN
from gateway.infra.text.escaping import one_line

_LONGEST_EXAMPLE = 60
_LONGEST_PATTERN = 200
_USUAL_REPEATS = 3
_ALPHABETS = (ascii_lowercase, ascii_uppercase, "1234567890", *"-_.:/@+# ")
_ANCHORS = ("^", "$", r"\b", r"\A", r"\z")
_QUIET = re2.Options()
_QUIET.log_errors = False


def example_for(schema: Json) -> str:
    """For the schema of a text field. Empty if there is no short example."""
    given = schema.get("examples")
    pattern = schema.get("pattern") or schema.get(LOOKAROUND_KEYWORD)
    if isinstance(given, list) and given and isinstance(given[0], str):
        example = given[0]
    elif schema.get("format") in FORMATS:
        example = FORMATS[schema["format"]].example
    elif pattern and len(pattern) <= _LONGEST_PATTERN:
        example = _text_matching(pattern)
    else:
        return ""
    # It is shown in quotes, among the gateway's own words.
    stays_in_quotes = example == one_line(example) and not set(example) & set("“”")
    return example if stays_in_quotes and len(example) <= _LONGEST_EXAMPLE else ""


@dataclass(slots=True)
class _Group:
    parts: list[list[str]]  # each is what one atom gives when it is repeated: a, b, c
    is_passed_over: bool = False  # lookaround
    has_ended: bool = False  # only its first alternative is used

    @property
    def text(self) -> str:
        return "" if self.is_passed_over else "".join(part[0] for part in self.parts)


def _text_matching(pattern: str) -> str:
    groups = [_Group([])]
    for token in TOKEN.finditer(pattern):
        text, group = token.group(0), groups[-1]
        if token.group("looks") or token.group("open"):
            groups.append(_Group([], is_passed_over=bool(token.group("looks"))))
        elif text == ")" and len(groups) > 1:
            groups.pop()
            if not groups[-1].has_ended:
                groups[-1].parts.append([group.text])
        elif text == "|" or group.has_ended:
            group.has_ended = True
        elif token.group("repeat") and group.parts:
            repeated = "".join(islice(cycle(group.parts[-1]), _times(text)))
            if len(repeated) > _LONGEST_EXAMPLE:  # nested repeats would grow without end
                return ""
            group.parts[-1] = [repeated]
        elif text not in _ANCHORS:
            group.parts.append(_characters_matching(text))
    return groups[0].text


def _times(repeat: str) -> int:
    if repeat[0] != "{":
        return 0 if repeat[0] == "?" else _USUAL_REPEATS
    counts = [count.strip() for count in repeat.strip("{}?").split(",")]
    times = max(int(counts[0] or 0), _USUAL_REPEATS)
    return min(times, int(counts[-1])) if counts[-1] else times


def _characters_matching(atom: str) -> list[str]:
    if len(atom) == 1 and atom != ".":
        return [atom]
    try:
        compiled = re2.compile(atom, _QUIET)
    except re2.error:
        return [""]
    found = (compiled.findall(alphabet) for alphabet in _ALPHABETS)
    return next(filter(None, found), [atom[-1]])
