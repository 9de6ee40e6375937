"""Sign-ins: a person connects an account elsewhere, and the asker reports how that ended."""

import re

from gateway.core.kinds.base import Controls, Kind
from gateway.infra.text.escaping import one_line
from gateway.infra.text.redaction import Redactor
from gateway.infra.text.wording import Words
from gateway.model.capabilities import USE_INTEGRATIONS
from gateway.model.cards import Aside, Block, Quoted, Said, Span
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import Payload, has_lookalike_host, host_of
from gateway.model.requests import Verb
from gateway.model.responses import Draft, Outcome, Response
from gateway.model.risk import Risk

# Signing in needs these in its link: a parameter named like `oauth_token`, and a JWT as `state`.
_PART_OF_THE_FLOW = re.compile(r"(?<!access_)(?<!refresh_)token(?==)|(?<==)eyJ", re.IGNORECASE)


class SignIn(Kind):
    name = "sign_in"
    in_words = "sign-in"
    default_risk = Risk.SAFE
    blocks_by_default = False
    for_owners = False
    takes_advice = False
    needs = USE_INTEGRATIONS
    completed_by_asker = True
    fields = frozenset({"service", "url"})

    def complete(self, payload: Payload) -> Payload:
        for name, value in (("service", payload.service), ("url", payload.url)):
            if value is None:
                raise InvalidInputError(f"A sign-in needs a {name}.", param=name)
        title = payload.title or f"Sign in to {payload.service}"
        # Replies are off, as people might reply with their password.
        return payload.model_copy(update={"title": title, "allow_reply": False})

    def allows(self, payload: Payload) -> tuple[Verb, ...]:
        return ()

    def read(self, payload: Payload, response: Response) -> Outcome:
        raise InvalidResponseError(
            "A sign-in takes no answer. Its asking key reports the end, "
            "with POST /v1/requests/{id}/complete."
        )

    def content(self, payload: Payload, say: Words) -> tuple[Block, ...]:
        url, service = payload.url or "", one_line(payload.service or "")
        blocks: list[Block] = []
        if service not in one_line(payload.headline):
            blocks.append(Quoted((Span(service),)))
        blocks.append(Said((Span(f"{say('card.link_host')} "), Span(host_of(url), code=True))))
        return (*blocks, *(Aside(f"⚠️ {warning}") for warning in link_warnings(url, say)))

    def personal_link(self, payload: Payload) -> str | None:
        return payload.url

    def controls(self, payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
        return Controls((), ())

    def choose(self, payload: Payload, draft: Draft, code: str, say: Words) -> None:
        return None


def refuse_secrets_in(url: str, redactor: Redactor) -> None:
    """A link is stored whole or not at all, since a redacted one would lead nowhere."""
    rest = _PART_OF_THE_FLOW.sub("x", url)
    if redactor.text(rest) != rest:
        raise InvalidInputError(
            "url holds what looks like a key or a password, and the card would show it. "
            "Take it out, or give a link of your own that redirects.",
            param="url",
        )


def link_warnings(url: str, say: Words) -> list[str]:
    warnings = [say("card.lookalike_host")] if has_lookalike_host(url) else []
    return warnings if url.startswith("https:") else [*warnings, say("card.unencrypted_link")]
