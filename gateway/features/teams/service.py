"""Bringing one waiting request up to date with the config: its tier, its cards, and its reach."""

from dataclasses import replace

from gateway.core import lifecycle, posting
from gateway.core.logic.tiers import must_move_up
from gateway.core.transaction import Transaction
from gateway.features.mentions.service import update_awaited
from gateway.features.teams.logic import has_lost_its_readers, is_out_of_place
from gateway.features.teams.stuck import judge_reach
from gateway.model.chats import Destination
from gateway.model.requests import DeliveryState, Reminders, Request


def follow_config(txn: Transaction, request_id: str) -> None:
    """Locking a request gives it the config's tiers, and drops the approvals of leavers."""
    txn.at_work_on = request_id
    locked = txn.requests.lock(request_id)
    if locked is None or not (request := lifecycle.apply_deadlines(txn, locked)).pending:
        return
    request = withdraw_cards(txn, request)
    if must_move_up(request, txn.config):
        request = lifecycle.advance(txn, request, because="Too few of the tier's people are there.")
    else:
        _send_missing_cards(txn, request)
        update_awaited(txn, request)
    judge_reach(txn, request)


def withdraw_cards(txn: Transaction, request: Request) -> Request:
    """Earlier tiers' cards too, as they go on showing the votes and the outcome."""
    shown = [it for it in txn.deliveries.of_request(request.id) if not it.withdrawn]
    wanted = {stage: _destinations(txn, request, stage) for stage in {it.stage for it in shown}}
    reminders = dict(request.reminders.by_copy)
    for delivery in shown:
        if has_lost_its_readers(request, delivery, wanted[delivery.stage], txn.config):
            posting.withdraw(txn, request, delivery)
            reminders.pop(delivery.id, None)
    if reminders != request.reminders.by_copy:
        request = replace(request, reminders=Reminders(by_copy=reminders))
        txn.requests.save(request)
    return request


def _destinations(txn: Transaction, request: Request, stage: int) -> list[Destination]:
    found = posting.placement(txn, replace(request, stage=stage)).destinations()
    return [replace(it, chat=txn.deliveries.following_moves(it.chat)) for it in found]


def _send_missing_cards(txn: Transaction, request: Request) -> None:
    """A request with no route keeps the cards that it has, unless one is out of its place."""
    cards = txn.deliveries.of_request(request.id)
    if not (request.rules.is_routed or any(is_out_of_place(it, txn.config) for it in cards)):
        return
    posting.send_to(txn, request, posting.placement(txn, request).destinations())
    if posting.current_deliveries(txn, request):
        posting.settle_delivery(txn, request)
    elif request.delivery not in (DeliveryState.HELD, DeliveryState.INBOX_ONLY):
        txn.requests.set_delivery(request.id, DeliveryState.INBOX_ONLY)
