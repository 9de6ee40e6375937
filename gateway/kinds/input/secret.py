"""An input that asks for a secret. It is filled in on a page, and never in a chat."""

from gateway.kinds.base import Choice, Controls, OpenPage
from gateway.kinds.input.plain import PlainForm, schema_of
from gateway.model.cards import Aside, Style
from gateway.model.errors import DataFault, InvalidDataError
from gateway.model.responses import Outcome, Response
from gateway.text.wording import Words

_ENTER = "secret"
_STRAY = "A form with a secret takes only its own fields. Check the spelling."


class SecretForm(PlainForm):
    def read(self, response: Response) -> Outcome:
        outcome = super().read(response)
        # A secret under a misspelt name would be stored in the clear, and shown on the card.
        form = schema_of(self.payload).form
        strays = [name for name in response.data or {} if form is None or not form.named(name)]
        if strays:
            raise InvalidDataError([DataFault((name,), _STRAY) for name in strays])
        return outcome

    def controls(self, say: Words) -> Controls:
        enter = Choice(_ENTER, say("secrets.enter"), Style.PRIMARY)
        return Controls((Aside(say("secrets.never_in_chat")),), ((enter,),))

    def choose(self, code: str) -> OpenPage | None:
        return OpenPage() if code == _ENTER else None
