"""Facets. Each is counted without its own filter, so it tells what another choice would give."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from gateway.model.queue import Facets, Filters, Selection
from gateway.store.tx import Tx

_MOST_VALUES = 200
_CLOSING_HOURS = 24
_FACET_OF_FIELD = {
    "kind": "kind",
    "producer": "producer",
    "agent_id": "agent",
    "responder": "responder",
    "status": "status",
}


def facets_of(tx: Tx, selection: Selection) -> Facets:
    counts = _by_fields(tx, selection)
    hours = selection.filters.closes_within_hours or _CLOSING_HOURS
    return {
        **{facet: _largest(counts[field]) for field, facet in _FACET_OF_FIELD.items()},
        "capability": _largest(tx.counts.by_capability(_with(selection, capability=None))),
        "stuck": {"true": tx.counts.total(_with(selection, stuck=True))},
        "closing": {"true": tx.counts.total(_with(selection, closes_within_hours=hours))},
    }


def _by_fields(tx: Tx, selection: Selection) -> dict[str, Counter[str]]:
    """Fields that are not filtered on count the same requests, so they share one pass."""
    passes: dict[Selection, list[str]] = defaultdict(list)
    for field in _FACET_OF_FIELD:
        passes[_with(selection, **{field: getattr(Filters(), field)})].append(field)
    counts = {}
    for unfiltered, fields in passes.items():
        counts.update(tx.counts.by_fields(fields, unfiltered))
    return counts


def _with(selection: Selection, **filters: Any) -> Selection:
    return replace(selection, filters=replace(selection.filters, **filters))


def _largest(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_MOST_VALUES])
