"""Finding out which filter holds the fewest requests, without counting the large ones in full."""

from collections.abc import Iterator, Sequence
from itertools import count

from sqlalchemy import Connection

from gateway.store.queue.conditions import Indexed

FIRST_REACH = 512
_GROWTH = 4


def reaches() -> Iterator[int]:
    """Ever larger numbers of rows to try, so that all failed tries cost less than the last."""
    return (FIRST_REACH * _GROWTH**step for step in count())


def narrow_within(db: Connection, filters: Sequence[Indexed], reach: int) -> Indexed | None:
    """A filter that no more than `reach` requests pass. Only its index is read."""
    for candidate in filters:
        if db.scalar(candidate.seqs().offset(reach).limit(1)) is None:
            return candidate
    return None


def narrowest(db: Connection, filters: Sequence[Indexed]) -> Indexed:
    if len(filters) == 1:
        return filters[0]
    tries = (narrow_within(db, filters, reach) for reach in reaches())
    return next(filter(None, tries))
