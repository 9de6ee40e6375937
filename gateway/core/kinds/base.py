"""What every kind of request must define, and the helpers for buttons that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gateway.infra.text.escaping import one_line, shorten
from gateway.infra.text.wording import Words
from gateway.model.cards import Block, Style
from gateway.model.errors import InvalidInputError
from gateway.model.payload import Payload
from gateway.model.requests import Verb
from gateway.model.responses import Draft, Outcome, Response
from gateway.model.risk import Risk

APPROVES, DENIES, TICKED, UNTICKED, OPENS = "✅", "❌", "☑", "☐", "↗"

# Clients clip a button at about this length.
_LONGEST_LABEL = 28
# Platforms cap a whole keyboard's size too, so many labels must each be shorter.
_MOST_BYTES = 1600
_MOST_BYTES_PER_CHARACTER = 4
_LOOKS_LIKE_A_MARK = str.maketrans("", "", "✅✔✓☑🗸🗹☐❌❎✖✕✗✘☒⛔🚫↗\ufe0f")


@dataclass(frozen=True, slots=True)
class Choice:
    """A button. `code` comes back to `Kind.choose` when it is pressed."""

    code: str
    label: str
    style: Style | None = None


@dataclass(frozen=True, slots=True)
class Controls:
    """The part of an open card that changes as someone works through it."""

    blocks: tuple[Block, ...]
    choices: tuple[tuple[Choice, ...], ...]
    footer: str | None = None  # what a reply does just now, if not the usual


@dataclass(frozen=True, slots=True)
class Progress:
    """A step that does not finish the answer."""

    draft: Draft
    notice: str
    accepted: bool = True


@dataclass(frozen=True, slots=True)
class OpenPage:
    """A press that decides nothing. The presser alone gets a link to a page of the request."""

    path: str = ""  # below `/requests/<id>`


class Kind(ABC):
    """Whatever depends on a request's kind goes here, so that no other code tests its name."""

    name: str
    in_words: str
    default_risk: Risk
    blocks_by_default: bool
    for_owners: bool  # only an owner decides it, so no machine does, and no parent holds it
    takes_advice: bool  # False: it passes over a route's tiers of machines
    fields: frozenset[str]  # the fields of an ask that it takes, beyond the common ones
    response_fields: frozenset[str] = frozenset()  # the same, for an answer
    needs: str | None = None  # the capability that a model must hold to ask
    askable = True  # False: only the gateway opens one
    is_form = False  # its answer is the data that someone fills in
    completed_by_asker = False  # a person acts elsewhere, and the asker reports how that ended

    @property
    def facts(self) -> dict[str, object]:
        """The arguments for wording that depends on the kind. Only a brain's own uses the name."""
        return {
            "kind": self.name,
            "for_owners": self.for_owners,
            "completed_by_asker": self.completed_by_asker,
        }

    @abstractmethod
    def complete(self, payload: Payload) -> Payload:
        """Fill in this kind's defaults, or raise `InvalidInputError`."""

    def needs_a_person(self, payload: Payload) -> bool:
        """Whether no machine may decide it, however low its risk."""
        return self.for_owners or self.completed_by_asker or bool(payload.secret_fields)

    @abstractmethod
    def allows(self, payload: Payload) -> tuple[Verb, ...]:
        """The verbs that its buttons give."""

    @abstractmethod
    def read(self, payload: Payload, response: Response) -> Outcome:
        """What a response other than a typed reply means, or `InvalidResponseError`."""

    @abstractmethod
    def content(self, payload: Payload, say: Words) -> tuple[Block, ...]:
        """What the card shows after the title, message and operation, open or closed."""

    def personal_link(self, payload: Payload) -> str | None:
        """A link that whoever sees it can use. An open card has it, but never in a group."""
        return None

    @abstractmethod
    def controls(self, payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
        """The buttons, as they stand for this person's draft."""

    @abstractmethod
    def choose(
        self, payload: Payload, draft: Draft, code: str, say: Words
    ) -> Response | Progress | OpenPage | None:
        """What a press does. None if the card has no such button."""

    def read_text_reply(
        self, payload: Payload, draft: Draft, step: int, text: str, say: Words
    ) -> Response | Progress:
        """What text typed in answer to this step of the card does."""
        return Response(custom_reply=text)


def refuse_repeats(values: Iterable[str], param: str) -> None:
    """Raise if a value repeats. `param` has `{}` where its position goes."""
    seen = set()
    for position, value in enumerate(values):
        if value in seen:
            where = param.format(position)
            raise InvalidInputError(f"{where} repeats {value!r}. Each must differ.", param=where)
        seen.add(value)


def fit_on_buttons(labels: Sequence[str]) -> bool:
    """Whether the labels fit whole. If not, the buttons are numbered and the card lists them."""
    if len("".join(labels).encode()) > _MOST_BYTES:
        return False
    return all(len(label) <= _LONGEST_LABEL and _unmarked(label) == label for label in labels)


def button_labels(labels: Sequence[str]) -> list[str]:
    if fit_on_buttons(labels):
        return list(labels)
    numbered = (f"{number}. {_unmarked(label)}" for number, label in enumerate(labels, 1))
    longest = min(_LONGEST_LABEL, _MOST_BYTES // _MOST_BYTES_PER_CHARACTER // len(labels))
    return [shorten(label.strip(), longest) for label in numbered]


def _unmarked(label: str) -> str:
    return one_line(label.translate(_LOOKS_LIKE_A_MARK))
