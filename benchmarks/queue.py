"""Reading the queue at two sizes of history, in this process and without HTTP."""

import gc
import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from urllib.parse import parse_qsl

from benchmarks.comparison import Comparison, in_turns
from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.core.context import AppContext
from gateway.features.queue.api import Listing
from gateway.features.queue.logic import parse_query
from gateway.features.queue.service import read_page_of_rows
from gateway.flows.authenticate import Credentials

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
    "askedBy=key:second",
    "risk=safe",
    "verdict=closed",
    "approvedBy=owner",
    "agentId=agent-7",
    "runId=run-100",
    "stuck=true",
    "closesWithinHours=24",
    "window=yesterday",
    "window=7d",
)
PAGES = [f"sort={sort}&{rest}".rstrip("&") for rest in FILTERS for sort in SORTS]
FACETS = ("facets=true", "facets=true&status=pending", "facets=true&runId=run-100")
SEARCHES = ("q=nowhere", "q=nowhere&sort=expiry", "q=staging")

_FINALISTS = 3


@dataclass(frozen=True)
class _Read:
    reader: str
    token: str
    query: str
    pages: int
    most_growth: float

    async def compare(self, cores: Sequence[AppContext], rounds: int) -> Comparison:
        times: list[list[float]] = [[], []]
        for side in in_turns((0, 1), rounds):
            times[side].append(await _page_ms(cores[side], self.token, self.query, self.pages))
        comparison = Comparison(
            f"{self.reader}, `{self.query}`", times[0], times[1], at_most=self.most_growth
        )
        log.debug("%s", comparison)
        return comparison


async def compare_reads(
    configs: Sequence[Path], readers: Mapping[str, str], rounds: int
) -> list[Comparison]:
    """Of each sort of read, the one that grew most. `readers` holds each one's token."""
    sorts = (
        ("list page", PAGES, 2, 2),
        ("facet count", FACETS, 1, 3),
        ("search", SEARCHES, 1, 2),
    )
    short, long = map(LoadedConfig.load, configs)
    rows = []
    async with assembled(short) as small, assembled(long) as large:
        gc.freeze()  # as the server does
        for name, queries, pages, most in sorts:
            reads = [
                _Read(*reader, query, pages, most)
                for reader in readers.items()
                for query in queries
            ]
            middle, worst = await _middle_and_worst(reads, (small.ctx, large.ctx), rounds)
            rows.append(_named(f"{name}, the middle of {len(reads)}", middle))
            rows.append(_named(f"{name} that grew most", worst))
    return rows


async def _middle_and_worst(
    reads: Sequence[_Read], cores: Sequence[AppContext], rounds: int
) -> tuple[Comparison, Comparison]:
    """The worst of many is partly bad luck, so those that grew most are measured again."""
    results = {read: await read.compare(cores, rounds) for read in reads}
    ranked = sorted(reads, key=lambda read: results[read].ratio)
    finals = [await read.compare(cores, 2 * rounds) for read in ranked[-_FINALISTS:]]
    return results[ranked[len(ranked) // 2]], max(finals, key=attrgetter("ratio"))


def _named(what: str, comparison: Comparison) -> Comparison:
    return replace(comparison, measure=f"{what} ({comparison.measure}), CPU ms")


async def _page_ms(ctx: AppContext, token: str, query_string: str, pages: int) -> float:
    """Processor time for each of the first pages, from the query string to the reply's JSON."""
    actor = await Credentials(ctx).authenticate(token)
    started, read, cursor = time.process_time(), 0, ""
    while read < pages and (cursor or not read):
        query = parse_query([*parse_qsl(query_string), ("cursor", cursor)])
        page, rows = await read_page_of_rows(ctx, actor, query)
        Listing(items=rows, next_cursor=page.next_cursor, facets=page.facets).model_dump_json()
        read, cursor = read + 1, page.next_cursor or ""
    return (time.process_time() - started) * 1000 / read
