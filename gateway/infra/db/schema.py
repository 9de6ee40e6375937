"""The tables. A change here needs a migration; a test compares the two."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
    text,
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class _Instant(TypeDecorator[datetime]):
    """Unix milliseconds, which compare and sort alike on every database."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MILLISECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MILLISECOND


# SQLite numbers rows by itself only in a column of exactly this type.
_Serial = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()


def _request_id(*, primary_key: bool = False) -> Column[str]:
    reference = ForeignKey("requests.id", ondelete="CASCADE")
    return Column("request_id", Text, reference, nullable=False, primary_key=primary_key)


def _attachment_id() -> Column[str]:
    reference = ForeignKey("attachments.id", ondelete="CASCADE")
    return Column("attachment_id", Text, reference, primary_key=True)


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    condition = text(where)
    return Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


_OPTIONAL_FILTERS = (
    "addressee",
    "producer",
    "agent_id",
    "run_id",
    "session_id",
    "feature",
    "entity",
    "responder",
)
# These were added to a table that had rows, so they come after its long texts.
_LATER_FILTERS = ("asked_by", "rule", "route", "verdict", "decided_by")
# In each sort's index, so that most filters can pass over a request without reading its row.
_CARRIED = ("status", "kind", "owner", "addressee", "producer", "agent_id")
# One index holds closed requests in this order, so facets count them with no row read or sorted.
TALLIED = (
    "status",
    "kind",
    "responder",
    "verdict",
    "risk",
    "rule",
    "route",
    "decided_by",
    "asked_by",
    "producer",
    "agent_id",
    "owner",
    "addressee",
    "decided_at",
)

# JSON is kept as text: PostgreSQL's own JSON types refuse \u0000, and jsonb reorders keys.
requests = Table(
    "requests",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("created_at", _Instant, nullable=False),
    Column("expires_at", _Instant),
    Column("stage", Integer, nullable=False),
    Column("stage_ends_at", _Instant),
    Column("deliver_at", _Instant),
    Column("due_at", _Instant),
    Column("delivery", Text, nullable=False),
    Column("stuck", Boolean, nullable=False),
    Column("credential", Text, nullable=False),
    Column("idempotency_key", Text),
    Column("fingerprint", Text),
    Column("tree", Text),
    # For the queue to filter and sort by. They come first, so that a scan reads no long text.
    Column("pending", Boolean, nullable=False),
    Column("owner", Text, nullable=False),
    *(Column(name, Text) for name in _OPTIONAL_FILTERS),
    Column("decided_at", _Instant),
    Column("open_scope", Text),  # of a grant request, while it is pending
    Column("expiry_order", BigInteger, nullable=False),
    Column("risk_order", BigInteger, nullable=False),
    Column("search", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Column("context", Text, nullable=False),
    Column("rules", Text, nullable=False),
    Column("deliberation", Text),  # votes and advice
    Column("reminders", Text),
    Column("closure", Text),  # the resolution
    Column("sequel", Text),  # the follow-up
    # It is pending, and a change of people, routes or rules can touch it.
    Column("follows_config", Boolean, nullable=False, server_default=false()),
    Column("comments", Text),
    Column("risk", Text),  # for counting; the index of `risk_order` finds those of one risk
    *(Column(name, Text) for name in _LATER_FILTERS),
    Column("kept_until", _Instant),  # retention has passed it over, and will look again then
    _partial_index("requests_due", "due_at", where="due_at IS NOT NULL"),
    _partial_index("requests_of_tree", "tree", "status", "kind", where="tree IS NOT NULL"),
    _partial_index(
        "requests_idempotency",
        "credential",
        "idempotency_key",
        where="idempotency_key IS NOT NULL",
        unique=True,
    ),
    *(Index(f"requests_by_{name}", name, "seq") for name in ("status", "kind", "owner")),
    # Partial, so that a request pays only for the fields that it has.
    *(
        _partial_index(f"requests_by_{name}", name, "seq", where=f"{name} IS NOT NULL")
        for name in (*_OPTIONAL_FILTERS, *_LATER_FILTERS, "open_scope")
    ),
    _partial_index("requests_stuck", "stuck", "seq", where="stuck = true"),
    _partial_index(
        "requests_following_config", "follows_config", "seq", where="follows_config = true"
    ),
    Index("requests_by_expiry", "pending", "expiry_order", "seq", "decided_at", *_CARRIED),
    Index("requests_by_risk", "pending", "risk_order", "seq", "decided_at", *_CARRIED),
    _partial_index(
        "requests_by_decision",
        "decided_at",
        "seq",
        *_CARRIED,
        "expiry_order",
        "risk_order",
        where="decided_at IS NOT NULL",
    ),
    _partial_index("requests_tallied", *TALLIED, where="decided_at IS NOT NULL"),
    _partial_index(
        "requests_to_delete", "kept_until", "decided_at", where="decided_at IS NOT NULL"
    ),
    sqlite_autoincrement=True,
)

# SQLite's FTS5 table over `search` and `id`, which triggers keep up. PostgreSQL has an index of
# this name. Neither can be declared for both, so migration 0026 alone describes them.
search_index = Table(
    "search_index", MetaData(), Column("rowid", Integer), Column("search_index", Text)
)

# What a request can have several of: tags, capabilities, approvers, and the agents above it.
terms = Table(
    "terms",
    metadata,
    Column(
        "request_seq", _Serial, ForeignKey("requests.seq", ondelete="CASCADE"), primary_key=True
    ),
    Column("term", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Index("terms_by_value", "term", "value", "request_seq"),
)

# Counting a key's pending requests at each create would cost more the more there are.
pending_counts = Table(
    "pending_counts",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("pending", Integer, nullable=False),
)

# The pending requests that too few people are left to settle.
out_of_reach = Table(
    "out_of_reach",
    metadata,
    _request_id(primary_key=True),
    Column("told", Boolean, nullable=False),  # the owners' notice has been queued
)

# Each request's timeline and, in the order of `id`, the event stream.
steps = Table(
    "steps",
    metadata,
    Column("id", _Serial, primary_key=True),
    _request_id(),
    Column("type", Text, nullable=False),
    Column("at", _Instant, nullable=False),
    Column("actor", Text),
    Column("surface", Text),
    Column("detail", Text),
    Column("state_before", Text),
    Column("state_after", Text),
    Column("seal", Text),  # null if it is older than the record
    Index("steps_of_request", "request_id"),
    sqlite_autoincrement=True,
)

# The record: one link for each step, and one for each request that retention deleted.
chain = Table(
    "chain",
    metadata,
    Column("position", _Serial, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("request_id", Text, nullable=False),  # no foreign key: a link outlives its request
    Column("step_id", BigInteger, nullable=False),  # the last step that was chained by then
    Column("digest", Text, nullable=False),
    Column("hash", Text, nullable=False),
    Index("chain_of_request", "request_id", "position"),
)

agents = Table(
    "agents",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tree", Text, nullable=False),
    Column("token_hash", Text, unique=True),
    Column("owner", Text, nullable=False),
    Column("session_id", Text),
    Column("run_id", Text),
    Column("record", Text, nullable=False),
    Column("key_digest", Text),  # of its key's token; null if it has no key, or has ended with it
    Index("agents_of_tree", "tree"),
    _partial_index("agents_of_token", "key_digest", where="key_digest IS NOT NULL"),
    _partial_index("agents_of_session", "session_id", where="session_id IS NOT NULL"),
    _partial_index("agents_of_run", "run_id", where="run_id IS NOT NULL"),
)

grants = Table(
    "grants",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("subject", Text, nullable=False),
    Column("key", Text),
    Column("capabilities", Text, nullable=False),
    Column("expires_at", _Instant, nullable=False),
    Column("max_calls", BigInteger),
    Column("calls", BigInteger, nullable=False),
    Column("stopped", Text),
    Column("request_id", Text),  # no foreign key: a grant may outlive its request's retention
    Column("remembers", Text),
    Column("history", Text, nullable=False),
    Column("allowance", Text),
    Index("grants_of_subject", "subject", "seq"),
    sqlite_autoincrement=True,
)

# One row for each capability of each grant that is neither stopped nor spent.
holdings = Table(
    "holdings",
    metadata,
    Column("grant_id", Text, ForeignKey("grants.id", ondelete="CASCADE"), primary_key=True),
    Column("capability", Text, primary_key=True),
    Column("subject", Text, nullable=False),
    Column("key", Text),
    Column("expires_at", _Instant, nullable=False),
    Column("counted", Boolean, nullable=False),
    Index("holdings_of_subject", "subject", "capability", "expires_at"),
)

# What each call has taken from an allowance's budget, as a running total in decimal digits. No row
# refers to its request, so deleting old requests gives nothing back.
spendings = Table(
    "spendings",
    metadata,
    Column("grant_id", Text, ForeignKey("grants.id", ondelete="CASCADE"), primary_key=True),
    Column("call", BigInteger, primary_key=True),
    Column("at", _Instant, nullable=False),
    Column("total_before", Text, nullable=False),
    Column("total_after", Text, nullable=False),
)

# At most one row: the digest of the capability policy that pending requests' risks follow.
rated_policy = Table("rated_policy", metadata, Column("digest", Text, primary_key=True))

ended_runs = Table(
    "ended_runs",
    metadata,
    Column("key", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("at", _Instant, nullable=False),
)

admissions = Table(
    "admissions",
    metadata,
    Column("bot", Text, primary_key=True),
    Column("chat", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("update_id", Text, nullable=False),
    Column("request_id", Text, unique=True),
)

run_starters = Table(
    "run_starters",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("run_id", Text, primary_key=True),
    Column("supervisor", Text, primary_key=True),
)

# Each delivery of a request's card to a chat.
copies = Table(
    "copies",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    _request_id(),
    Column("bot", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("thread", Text),
    Column("stage", Integer, nullable=False),
    Column("names_source", Boolean, nullable=False),
    Column("detour", Text),
    Column("state", Text, nullable=False),
    Column("sends", Integer, nullable=False),
    Column("last_error", Text),
    Column("files", Text),
    Column("draft_by", Text),
    Column("waits_for", Text),
    Column("withdrawn", Boolean, nullable=False, server_default=false()),
    Column("awaited", Text),
    Column("on_demand", Boolean, nullable=False, server_default=false()),
    Column("summary_id", Text),  # while it is folded into one
    Index("copies_of_request", "request_id"),
    Index("copies_in_chat", "bot", "chat"),
    _partial_index("copies_queued", "state", where="state = 'queued'"),
    _partial_index("copies_of_summary", "summary_id", where="summary_id IS NOT NULL"),
)

# The one card that stands for an asker's flood of cards in a chat.
summaries = Table(
    "summaries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("bot", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("thread", Text),
    Column("asker", Text, nullable=False),
    Column("folded_at", _Instant, nullable=False),  # when cards were last added to it
    Column("maybe_sent", Boolean, nullable=False),
    Column("message_chat", Text),  # a DM can have another id than the one that it is sent to
    Column("message_id", Text),
)

messages = Table(
    "messages",
    metadata,
    Column("bot", Text, primary_key=True),
    Column("chat", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("thread", Text),
    Column("copy_id", Text, ForeignKey("copies.id", ondelete="CASCADE"), nullable=False),
    Column("shows", Text),
    Index("messages_of_copy", "copy_id"),
    Index("messages_in_thread", "bot", "chat", "thread"),
)

# The reminder messages that were posted for a card.
nudges = Table(
    "nudges",
    metadata,
    Column("bot", Text, primary_key=True),
    Column("chat", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("copy_id", Text, ForeignKey("copies.id", ondelete="CASCADE"), nullable=False),
    Index("nudges_of_copy", "copy_id"),
)

# A comment under one copy of its card. It has no message until its post is known to have landed.
comment_messages = Table(
    "comment_messages",
    metadata,
    Column("copy_id", Text, ForeignKey("copies.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("bot", Text),
    Column("chat", Text),
    Column("message_id", Text),
    Index("comment_messages_in_chat", "bot", "chat", "message_id"),
)

# A button asked a person for some text. It is open until they give it, or press another.
prompts = Table(
    "prompts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("copy_id", Text, ForeignKey("copies.id", ondelete="CASCADE"), nullable=False),
    Column("person", Text, nullable=False),
    Column("button", Text, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("bot", Text),
    Column("chat", Text),
    Column("message_id", Text),
    Index("prompts_of_copy", "copy_id"),
    Index("prompts_in_chat", "bot", "chat", "message_id"),
)

chat_moves = Table(
    "chat_moves",
    metadata,
    Column("bot", Text, primary_key=True),
    Column("old_id", Text, primary_key=True),
    Column("new_id", Text, nullable=False),
)

drafts = Table(
    "drafts",
    metadata,
    _request_id(primary_key=True),
    Column("person", Text, primary_key=True),
    Column("draft", Text, nullable=False),
)

# Kept as long as their request, because a search for missed replies rereads old threads.
seen_updates = Table(
    "seen_updates",
    metadata,
    _request_id(primary_key=True),
    Column("bot", Text, primary_key=True),
    Column("update_id", Text, primary_key=True),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("purpose", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("only_request", Text),
    Column("landing", Text),
    Column("expires_at", _Instant, nullable=False),
)

secrets = Table(
    "secrets",
    metadata,
    Column("ref", Text, primary_key=True),
    _request_id(),
    Column("key_id", Text, nullable=False),
    Column("nonce", LargeBinary, nullable=False),
    Column("ciphertext", LargeBinary, nullable=False),
    Column("expires_at", _Instant, nullable=False),
    Index("secrets_of_request", "request_id"),
)

# What is scrubbed from all that a holder sends. A row outlasts its secret.
held_secrets = Table(
    "held_secrets",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("holder", Text, nullable=False),  # `key:<name>`, or `agent:<id>` for a root's whole tree
    Column("ref", Text, nullable=False),
    Column("record", Text, nullable=False),
    Index("held_secrets_of_holder", "holder", "ref", unique=True),
)

attachments = Table(
    "attachments",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),  # whose quota it counts against
    Column("credential", Text, nullable=False),  # the actor that uploaded it
    Column("quota_bytes", BigInteger, nullable=False),
    Column("complete", Boolean, nullable=False),  # all of its chunks are there
    # Any one request that carries it. Without one, it is deleted once `expires_at` has passed.
    Column("kept_by", Text, ForeignKey("requests.id", ondelete="SET NULL")),
    Column("expires_at", _Instant, nullable=False),
    Column("record", Text, nullable=False),
    # Only if it was redacted. It is encrypted, as it would confirm a guess at the secret.
    Column("key_id", Text),
    Column("nonce", LargeBinary),
    Column("sha256_as_sent", LargeBinary),
    Index("attachments_kept_by", "kept_by", "expires_at"),
)

# A file is written and deleted a chunk to a transaction, so that no answer waits long behind it.
attachment_chunks = Table(
    "attachment_chunks",
    metadata,
    _attachment_id(),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

attachment_uses = Table(
    "attachment_uses",
    metadata,
    _attachment_id(),
    _request_id(primary_key=True),
    Index("attachment_uses_of_request", "request_id"),
)

attachment_totals = Table(
    "attachment_totals",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("quota_bytes", BigInteger, nullable=False),
)

# Encrypted, as a receipt's digests would confirm a guess at a redacted secret.
receipts = Table(
    "receipts",
    metadata,
    _request_id(primary_key=True),
    Column("key_id", Text, nullable=False),
    Column("nonce", LargeBinary, nullable=False),
    Column("ciphertext", LargeBinary, nullable=False),
)

# What the database knows about itself, such as which encryption key it depends on.
facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

gate_calls = Table(
    "gate_calls",
    metadata,
    _request_id(primary_key=True),
    Column("digest", Text),  # by which the same call finds it; null once a newer one has that
    Column("state", Text, nullable=False),
    Column("replica", Integer),  # the one that runs the tool, or sends the outcome
    Column("busy_until", _Instant),  # by when it will have finished that, if it lives
    Column("comments_told", Integer, nullable=False),
    Column("in_doubt", Text),  # the request of the same call, earlier, whose outcome is unknown
    Column("expires_at", _Instant),
    Column("key_id", Text),
    Column("nonce", LargeBinary),
    Column("result", LargeBinary),  # encrypted
    Index("gate_calls_by_digest", "digest", unique=True),
    Index("gate_calls_by_state", "state"),
    Index("gate_calls_expiring", "expires_at"),
)

# Every definition of a tool that a gate has seen.
gate_tools = Table(
    "gate_tools",
    metadata,
    Column("gate", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("definition", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("request_id", Text),  # the admission that asked about it, which retention may delete
    Column("seen_at", _Instant, nullable=False),
)

preferences = Table(
    "preferences",
    metadata,
    Column("person", Text, primary_key=True),
    Column("chosen", Text, nullable=False),
)

absences = Table(
    "absences",
    metadata,
    Column("person", Text, primary_key=True),
    Column("ends_at", _Instant, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("origin", Text, nullable=False),
    Column("key", Text),
    Column("agent_id", Text, nullable=False, unique=True),
    Column("awaits", Text),
    Column("due_at", _Instant),
    Column("idle_since", _Instant),
    Column("record", Text, nullable=False),
    _partial_index("sessions_by_key", "key", "origin", "seq", where="key IS NOT NULL"),
    _partial_index("sessions_awaiting", "awaits", where="awaits IS NOT NULL"),
    _partial_index("sessions_due", "due_at", where="due_at IS NOT NULL"),
    _partial_index("sessions_idle", "idle_since", where="idle_since IS NOT NULL"),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Text, primary_key=True),
    Column("session_id", Text, ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False),
    Column("position", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("asked", Text, unique=True),
    Column("idempotency_key", Text, unique=True),
    Column("record", Text, nullable=False),
    Index("turns_of_session", "session_id", "position", unique=True),
)

bot_replies = Table(
    "bot_replies",
    metadata,
    Column("bot", Text, primary_key=True),
    Column("chat", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("thread", Text),
    Column("session_id", Text, ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False),
    Column("post_key", Text, nullable=False),
    Index("bot_replies_in_thread", "bot", "chat", "thread"),
    Index("bot_replies_of_session", "session_id", "post_key"),
)

outbox = Table(
    "outbox",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("request_id", Text, ForeignKey("requests.id", ondelete="CASCADE")),
    Column("kind", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("lane", Text, nullable=False),  # the name of its queue
    Column("priority", Integer, nullable=False),
    Column("concurrency", Integer, nullable=False),
    Column("most_attempts", Integer),
    Column("attempts", Integer, nullable=False),
    Column("created_at", _Instant, nullable=False),
    Column("due_at", _Instant),  # when it may next start; null once given up
    # Whether `leased_to` is set. Only older replicas read it, and they may share the database.
    Column("leased", Boolean, nullable=False),
    Column("last_error", Text),
    Column("body", Text),
    Column("leased_to", Integer),  # the replica that is running it
    Column("pauses_until", _Instant),  # its target asked the whole queue to wait
    Column("asker", Text, nullable=False, server_default=""),  # whose turn in its queue it takes
    Column("unanswered", Integer, nullable=False, server_default="0"),
    _partial_index("outbox_leases", "lane", "leased_to", where="leased_to IS NOT NULL"),
    _partial_index("outbox_pauses", "lane", "pauses_until", where="pauses_until IS NOT NULL"),
    Index("outbox_lane", "lane", "priority", "seq"),
    Index("outbox_turns", "lane", "asker", "priority", "seq"),
    Index("outbox_due", "due_at", "lane"),
    Index("outbox_of_request", "request_id"),
)
