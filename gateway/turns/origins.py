"""What starts sessions, and hears how their turns end."""

from gateway.model.turns import Session, Turn
from gateway.ports.hooks import Setting
from gateway.services.ledger import Ledger


class Origin:
    """Each method runs inside a transaction, so whatever it owes commits with the change."""

    def setting(self, ledger: Ledger, session: Session, turn: Turn) -> Setting:
        """What to add to a turn that is starting. None of it is stored."""
        return Setting()

    def ended(self, ledger: Ledger, session: Session, turn: Turn) -> None:
        """The turn has completed, failed or asked."""

    def abandoned(self, ledger: Ledger, session: Session, turn: Turn) -> None:
        """What the turn asked was cancelled or has expired. `turn.asked.abandoned` says so."""
