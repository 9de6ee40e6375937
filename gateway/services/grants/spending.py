"""Using a grant, which counts one call against it."""

from gateway.model.actors import Asker
from gateway.model.errors import NotOfferedError
from gateway.model.grants import Holder
from gateway.rules.holders import holder_of
from gateway.services.ledger import Ledger


def spend(ledger: Ledger, holder: Holder, capability: str) -> bool:
    grants = ledger.tx.grants
    # A grant that will not be spent was stopped since we looked, so the next look leaves it out.
    while usable := grants.usable(holder, capability, ledger.now):
        if any(grants.spend(grant_id) for grant_id in usable):
            return True
    return False


def spend_own(ledger: Ledger, asker: Asker, capability: str) -> None:
    """For one of the gateway's own capabilities, which the asker held by grant when it called."""
    if not spend(ledger, holder_of(asker), capability):
        raise NotOfferedError(f"The grant of {capability} has just ended. Ask for another.")


def exercise(ledger: Ledger, asker: Asker, capability: str | None) -> None:
    """Count a use of a capability, unless the asker's role holds it."""
    if capability in asker.granted and not asker.role.holds(capability):
        spend_own(ledger, asker, capability)
