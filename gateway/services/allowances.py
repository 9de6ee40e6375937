"""What an asker has left, which only the database knows. A refusal here undoes its transaction."""

from gateway.kinds import KINDS
from gateway.model.actors import Asker, is_model
from gateway.model.errors import RateLimitedError
from gateway.model.requests import Request, Status
from gateway.model.settings import Key
from gateway.rules.limits import TreeUsage, check_tree_usage, role_chain
from gateway.services.grants.minting import refuse_ended_run
from gateway.services.grants.spending import exercise
from gateway.services.ledger import Ledger


def draw_on(ledger: Ledger, request: Request, asker: Asker) -> None:
    """Count a new request against every limit on its asker, or raise. Its tree is locked."""
    rules = request.rules
    if rules.tree and is_model(asker):
        check_tree_usage(request.kind, role_chain(asker, ledger.brain), _usage(ledger, rules.tree))
    exercise(ledger, asker, KINDS[request.kind].needs)
    # The run before the key's count, which is the order in which closing a request locks them.
    refuse_ended_run(ledger, request.payload.scope, rules.owner)
    _count_one_more(ledger, rules.owner, asker.key)


def _usage(ledger: Ledger, tree: str) -> TreeUsage:
    tally = ledger.tx.requests.tally_tree(tree)
    return TreeUsage(
        pending=sum(count for _, status, count in tally if status is Status.PENDING),
        questions=sum(count for kind, _, count in tally if not KINDS[kind].for_owners),
    )


def _count_one_more(ledger: Ledger, owner: str, key: Key | None) -> None:
    most = key.max_pending if key else Key.max_pending
    if not ledger.tx.pending_counts.add_one(owner, most):
        raise RateLimitedError(
            f"This key has {most:,} pending requests, which is its maxPending. "
            "Wait for some to close, or withdraw them.",
            detail={"limit": "maxPending"},
        )
