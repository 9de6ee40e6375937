"""Which part of the queue a page shows: the API's own parameters, and a `view`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import parse_qsl, urlencode

from gateway.features.queue.logic import PARAMETERS, parse_query
from gateway.features.queue.model import Query, Sort
from gateway.model.errors import InvalidInputError
from gateway.model.requests import Status

_STATUSES = {
    "open": (Status.PENDING,),
    "closed": tuple(status for status in Status if status is not Status.PENDING),
    "all": (),
}
_DEFAULT_SORTS = {"open": Sort.OLDEST, "closed": Sort.DECIDED, "all": Sort.NEWEST}
# These parameters mean something else, or nothing, in another view.
_OF_ONE_VIEW = ("view", "status", "sort", "stuck", "closesWithinHours")
_OF_CLOSED_REQUESTS = ("responder", "verdict", "approvedBy")


@dataclass(frozen=True, slots=True)
class Listing:
    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def read(cls, query_string: str) -> Self:
        """Blank fields are dropped, and the date fields `from` and `to` become a window."""
        pairs = [(name, value) for name, value in parse_qsl(query_string) if value.strip()]
        dates = sorted(value for name, value in pairs if name in ("from", "to"))
        listing = cls(tuple(pairs)).without("from", "to")
        return listing.with_("window", f"{dates[0]}/{dates[-1]}") if dates else listing

    @classmethod
    def carried_in(cls, query: Mapping[str, str]) -> Self:
        """The listing that `carried_to` put in an address."""
        return cls.read(query.get("in", ""))

    @property
    def view(self) -> str:
        looks_at_closed = any(map(self.value, ("status", *_OF_CLOSED_REQUESTS)))
        view = self.value("view") or ("all" if looks_at_closed else "open")
        if view not in _STATUSES:
            raise InvalidInputError(f"view must be one of: {', '.join(_STATUSES)}.", param="view")
        return view

    @property
    def query(self) -> Query:
        query = parse_query(self.without("view").pairs)
        filters = replace(query.filters, status=query.filters.status or _STATUSES[self.view])
        if filters.status == (Status.PENDING,) and filters.window == "all":
            # Every window holds all that is pending, and this one spares counting all history.
            filters = replace(filters, window="today")
        sort = query.sort if self.value("sort") else _DEFAULT_SORTS[self.view]
        return replace(query, filters=filters, sort=sort)

    @property
    def filters(self) -> tuple[tuple[str, str], ...]:
        return self.without("view", "sort", "cursor", "limit", "detail", "facets").pairs

    @property
    def query_string(self) -> str:
        return urlencode(self.pairs)

    @property
    def path(self) -> str:
        return f"/?{self.query_string}" if self.pairs else "/"

    def carried_to(self, path: str) -> str:
        """An address that remembers this listing, for the way back."""
        return f"{path}?{urlencode({'in': self.query_string})}" if self.pairs else path

    def value(self, name: str) -> str | None:
        return next((value for given, value in self.pairs if given == name), None)

    def has(self, name: str, value: str) -> bool:
        return (name, value) in self.pairs

    def without(self, *names: str) -> Self:
        return self._of(pair for pair in self.pairs if pair[0] not in names)

    def with_(self, name: str, value: str) -> Self:
        """Any change leads back to the first page."""
        return self._of((*self.without(name, "cursor").pairs, (name, value)))

    def toggled(self, name: str, value: str) -> Self:
        others = [pair for pair in self.without("cursor").pairs if pair != (name, value)]
        if self.has(name, value):
            return self._of(others)
        if PARAMETERS[name].repeatable:
            return self._of((*others, (name, value)))
        return self.with_(name, value)

    def in_view(self, view: str) -> Self:
        listing = self.without("cursor", *_OF_ONE_VIEW)
        if view == "open":
            return listing.without("window", *_OF_CLOSED_REQUESTS)
        return listing.with_("view", view)

    def unfiltered(self) -> Self:
        return self._of(pair for pair in self.pairs if pair[0] in ("view", "sort"))

    def _of(self, pairs: Iterable[tuple[str, str]]) -> Self:
        return replace(self, pairs=tuple(pairs))
