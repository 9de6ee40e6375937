"""Queueing a request's cards for their chats, and working out its delivery state from them."""

from collections.abc import Iterable
from dataclasses import replace

from gateway.core.logic.placement import Placement
from gateway.core.transaction import Transaction
from gateway.model.chats import CardDelivery, Chat, CopyState, Destination
from gateway.model.events import StepType
from gateway.model.jobs import JobKind, Priority
from gateway.model.requests import DeliveryState, Request
from gateway.model.tokens import new_id

_WITHOUT_CARDS = (DeliveryState.HELD, DeliveryState.INBOX_ONLY)


def placement(txn: Transaction, request: Request) -> Placement:
    return Placement(request, txn.config, txn.brain.manifest.chief_role)


def current_deliveries(txn: Transaction, request: Request) -> list[CardDelivery]:
    """Not those of earlier tiers, which only show how the request went on, nor withdrawn ones."""
    return [
        delivery
        for delivery in txn.deliveries.of_request(request.id)
        if delivery.stage == request.stage and not delivery.withdrawn
    ]


def is_live(request: Request, delivery: CardDelivery) -> bool:
    return request.pending and delivery.stage == request.stage and not delivery.withdrawn


def send_to(txn: Transaction, request: Request, destinations: Iterable[Destination]) -> None:
    """Queue a card for each of these chats, unless it has that card or the whole one already."""
    tried = {
        (delivery.chat, delivery.destination.waits_for)
        for delivery in current_deliveries(txn, request)
        if not delivery.on_demand
    }
    for destination in destinations:
        chat = txn.deliveries.following_moves(destination.chat)
        if tried.isdisjoint({(chat, None), (chat, destination.waits_for)}):
            tried.add((chat, destination.waits_for))
            delivery = CardDelivery(
                new_id(), request.id, replace(destination, chat=chat), request.stage
            )
            txn.deliveries.add(delivery)
            redraw(txn, request, delivery)


def send_on_demand(txn: Transaction, request: Request, dm: Chat, person: str) -> None:
    """Queue one more copy for a person's DM. It replaces any that they brought up there before."""
    earlier = [it for it in current_deliveries(txn, request) if it.on_demand and it.chat == dm]
    if any(it.state is CopyState.QUEUED for it in earlier):
        return
    for delivery in earlier:
        withdraw(txn, request, delivery)
    destination = Destination(dm, names_source=True)
    delivery = CardDelivery(
        new_id(), request.id, destination, request.stage, draft_by=person, on_demand=True
    )
    txn.deliveries.add(delivery)
    redraw(txn, request, delivery)
    settle_delivery(txn, request)


def withdraw(txn: Transaction, request: Request, delivery: CardDelivery) -> None:
    """Its card is edited one last time."""
    txn.deliveries.save(replace(delivery, withdrawn=True))
    redraw(txn, request, delivery)


def redraw_all(txn: Transaction, request: Request) -> None:
    if request.delivery in _WITHOUT_CARDS and not request.tier:
        return
    for delivery in txn.deliveries.of_request(request.id):
        if delivery.state in (CopyState.QUEUED, CopyState.POSTED) and not delivery.withdrawn:
            redraw(txn, request, delivery)


def redraw(txn: Transaction, request: Request, delivery: CardDelivery) -> None:
    """The job carries no card. It draws whatever is stored by the time that it runs."""
    priority = _priority(txn, request, delivery)
    txn.enqueue_in_chat(JobKind.CARD, request, delivery.chat, delivery.id, priority)


def _priority(txn: Transaction, request: Request, delivery: CardDelivery) -> Priority:
    if delivery.state is not CopyState.QUEUED:
        return Priority.PRESSED if request.id in txn.pressed else Priority.EDIT
    if delivery.on_demand:
        return Priority.PRESSED
    return Priority.BLOCKING_CARD if request.context.blocking else Priority.DETACHED_CARD


def settle_delivery(txn: Transaction, request: Request) -> None:
    """Work out the request's delivery state from those of its cards."""
    deliveries = current_deliveries(txn, request)
    if not deliveries:
        return
    states = {delivery.state for delivery in deliveries}
    if any(it.state is CopyState.POSTED and not it.destination.waits_for for it in deliveries):
        state = DeliveryState.DELIVERED
    elif states & {CopyState.QUEUED, CopyState.POSTED}:  # a group knows whom it waits for
        state = DeliveryState.QUEUED
    elif request.pending and not all(it.on_demand for it in deliveries):
        state = DeliveryState.UNDELIVERABLE
    else:
        state = DeliveryState.INBOX_ONLY
    if state is request.delivery:
        return
    txn.requests.set_delivery(request.id, state)
    if state is DeliveryState.UNDELIVERABLE:
        txn.note(request, StepType.UNDELIVERABLE, note=deliveries[-1].last_error)
