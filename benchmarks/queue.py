"""Reading the queue at two sizes of history, in this process and without HTTP."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from urllib.parse import parse_qsl

from benchmarks.comparison import Comparison, in_turns
from gateway.api.queue import Listing
from gateway.app.deployment import Deployment
from gateway.app.wiring import assembled
from gateway.rules.queries import parse_query
from gateway.services.core import Core
from gateway.services.credentials import Credentials
from gateway.services.queue import Queue

log = logging.getLogger(__name__)

SORTS = ("oldest", "newest", "expiry", "risk", "decided")
FILTERS = (
    "",
    "status=pending",
    "status=cancelled",
    "kind=question",
    "producer=producer-3",
    "producer=nobody",
    "tag=tag-1&tag=tag-2",
    "agentId=agent-7",
    "runId=run-100",
    "stuck=true",
    "closesWithinHours=24",
    "window=yesterday",
    "window=7d",
)
PAGES = [f"sort={sort}&{rest}".rstrip("&") for rest in FILTERS for sort in SORTS]
FACETS = ("facets=true", "facets=true&status=pending", "facets=true&runId=run-100")
SEARCHES = ("q=nowhere",)


async def compare_reads(
    configs: Sequence[Path], readers: Mapping[str, str], rounds: int, scale: float
) -> list[Comparison]:
    """Of each sort of read, the one that grew most. `readers` holds each one's token."""
    short, long = map(Deployment.load, configs)
    async with assembled(short) as small, assembled(long) as large:

        async def compare_all(queries: Sequence[str], pages: int, most: float) -> list[Comparison]:
            comparisons = []
            for reader, token in readers.items():
                for query in queries:
                    times: tuple[list[float], list[float]] = ([], [])
                    sides = [(small.core, times[0]), (large.core, times[1])]
                    for core, taken in in_turns(sides, rounds):
                        taken.append(await _page_ms(core, token, query, pages))
                    comparisons.append(Comparison(f"{reader}, `{query}`", *times, at_most=most))
                    log.debug("%s", comparisons[-1])
            return sorted(comparisons, key=attrgetter("ratio"))

        pages = await compare_all(PAGES, 2, most=2)
        facets = await compare_all(FACETS, 1, most=scale)
        searches = await compare_all(SEARCHES, 1, most=scale)
    return [
        _named(f"the middle of {len(pages)} list pages", pages[len(pages) // 2]),
        _named("the page that grew most", pages[-1]),
        _named("the facets that grew most", facets[-1]),
        _named("the search that grew most", searches[-1]),
    ]


def _named(what: str, comparison: Comparison) -> Comparison:
    return replace(comparison, measure=f"{what} ({comparison.measure}), CPU ms")


async def _page_ms(core: Core, token: str, query_string: str, pages: int) -> float:
    """Processor time for each of the first pages, from the query string to the reply's JSON."""
    actor = await Credentials(core).authenticate(token)
    started, read, cursor = time.process_time(), 0, ""
    while read < pages and (cursor or not read):
        query = parse_query([*parse_qsl(query_string), ("cursor", cursor)])
        page, rows = await Queue(core).rows(actor, query)
        Listing(items=rows, next_cursor=page.next_cursor, facets=page.facets).model_dump_json()
        read, cursor = read + 1, page.next_cursor or ""
    return (time.process_time() - started) * 1000 / read
