"""Subjects: whom a grant is for, written `<type>:<name>`."""

import re
from typing import Annotated

from pydantic import AfterValidator

AGENT, SESSION, RUN, ROLE, HOOK, KEY = "agent", "session", "run", "role", "hook", "key"
PERSON = "person"

# The gateway knows who belongs to these. Of any other type, it takes an asking key's word.
OUR_TYPES = (AGENT, SESSION, RUN, ROLE, HOOK, KEY)

_SUBJECT = re.compile(r"[a-z][a-z0-9_-]{0,39}:.{1,200}")


def split(subject: str) -> tuple[str, str]:
    subject_type, _, name = subject.partition(":")
    return subject_type, name


def named(subject: str, subject_type: str) -> str | None:
    """The subject's name, if it is of this type."""
    its_type, name = split(subject)
    return name if its_type == subject_type else None


def _checked(text: str) -> str:
    if not (_SUBJECT.fullmatch(text) and text.isprintable() and split(text)[1].strip()):
        raise ValueError("must be a lower-case type, a colon and a name, such as run:deploy-42")
    return text


Subject = Annotated[str, AfterValidator(_checked)]
