"""What a request can be found by."""

import unicodedata

from gateway.model.requests import Request

# Normalising turns both into a plain space, so neither can come from anybody's text.
_NUL = "\N{EN QUAD}"  # PostgreSQL cannot store a NUL, and SQLite's LIKE stops at one
_BETWEEN_FIELDS = "\N{EM QUAD}"


def search_text(request: Request) -> str:
    """Everything that `q` looks in. No match can run from one field into the next."""
    payload, context = request.payload, request.context
    fields = [payload.title, payload.message, payload.operation, payload.reason, payload.service]
    for question in payload.questions or ():
        fields += [question.header, question.question]
        for option in question.options or ():
            fields += [option.label, option.description]
    fields += payload.named_capabilities
    # An agent that was never registered has no name but the id that its key gave.
    fields += [context.agent_name or context.agent_id, context.run_id]
    fields += [link.title for link in context.links or ()]
    return _BETWEEN_FIELDS.join(fold(field) for field in fields if field)


def fold(text: str) -> str:
    """One spelling for every letter case and Unicode form of a text."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    # Turkish pairs İ with i and I with ı, which casefolding does not.
    folded = folded.replace("i\N{COMBINING DOT ABOVE}", "i").replace("ı", "i")
    return unicodedata.normalize("NFKC", folded).replace("\0", _NUL)
