"""The Responses API as an origin of sessions."""

from gateway.model.turns import Session, Turn
from gateway.ports.hooks import Setting
from gateway.rules.access import is_beyond_front_ends
from gateway.services.ledger import Ledger
from gateway.turns.origins import Origin


class ResponsesOrigin(Origin):
    def setting(self, ledger: Ledger, session: Session, turn: Turn) -> Setting:
        """The key can fetch a secret for its role, unless it is a dangerous one."""
        answered = ledger.tx.requests.get(turn.answers) if turn.answers else None
        return Setting(may_learn_secrets=bool(answered and not is_beyond_front_ends(answered)))
