"""Spending a grant: on each use of a capability, and on an approval that it remembers."""

from dataclasses import dataclass, replace

from gateway.core.kinds.approval import approving_action
from gateway.core.logic.access import check_access
from gateway.core.transaction import Transaction
from gateway.features.grants.logic import holder_of
from gateway.features.grants.sql import Grants
from gateway.model.actors import REMEMBERED, Asker, PersonActor
from gateway.model.errors import NotOfferedError
from gateway.model.grants import Holder
from gateway.model.requests import Request, Verb
from gateway.model.responses import Response
from gateway.model.routes import Audience


@dataclass(frozen=True, slots=True)
class RememberedAnswer:
    actor: PersonActor
    response: Response
    stage: int  # the first at which this person may answer


def spend_grant(txn: Transaction, holder: Holder, capability: str) -> bool:
    """Count one call against a live grant of the capability. False if the holder has none."""
    grants = Grants(txn.db)
    # If no grant can be spent, they were all stopped since the read. The next one leaves them out.
    while usable := grants.usable(holder, capability, txn.now):
        if any(grants.spend(grant_id) for grant_id in usable):
            return True
    return False


def spend_if_granted(txn: Transaction, asker: Asker, capability: str | None) -> None:
    """Spend a call if the asker has this capability only by a grant, and not from its role."""
    if capability in asker.granted and not asker.role.holds(capability):
        spend_askers_grant(txn, asker, capability)


def spend_askers_grant(txn: Transaction, asker: Asker, capability: str) -> None:
    """The asker had a grant of this capability when its token was checked, but it may be gone."""
    if not spend_grant(txn, holder_of(asker), capability):
        raise NotOfferedError(f"The grant of {capability} has just ended. Ask for another.")


def remembered_answer(txn: Transaction, request: Request) -> RememberedAnswer | None:
    """Spend a grant that answers this new request, if its giver could still approve it."""
    rules, grants = request.rules, Grants(txn.db)
    if request.payload.remember is None or rules.remembered_as is None:
        return None
    if request.payload.revision:  # what changed is for a person to see
        return None
    holder = Holder(rules.owner, (rules.credential,))
    for grant_id in grants.usable(holder, rules.remembered_as, txn.now):
        grant = grants.get(grant_id)
        giver = txn.config.listed(grant.given.by or "") if grant else None
        if giver is None:
            continue
        answer = _answer_of(PersonActor(giver, REMEMBERED, grant_id=grant_id), request)
        if answer and grants.spend(grant_id):
            return answer
    return None


def _answer_of(actor: PersonActor, request: Request) -> RememberedAnswer | None:
    action = approving_action(request.payload.actions or ())
    for index, stage in enumerate(request.rules.stages):
        refusal = check_access(replace(request, stage=index), actor, Verb.APPROVE)
        if action and stage.audience is Audience.TIER and refusal is None:
            return RememberedAnswer(actor, Response(action_id=action.id), index)
    return None
