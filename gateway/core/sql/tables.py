"""The core's tables, on one connection. A feature builds its own from `db`."""

from sqlalchemy import Connection

from gateway.core.sql.deliveries import CardDeliveries, ChatInput, Messages
from gateway.core.sql.outbox import Outbox
from gateway.core.sql.requests import PendingCounts, Requests
from gateway.core.sql.runs import Runs
from gateway.core.sql.steps import Timelines
from gateway.infra.db.facts import Facts


class Tables:
    def __init__(self, db: Connection) -> None:
        self.db = db
        self.requests = Requests(db)
        self.pending_counts = PendingCounts(db)
        self.timelines = Timelines(db)
        self.runs = Runs(db)
        self.deliveries = CardDeliveries(db)
        self.messages = Messages(db)
        self.chat_input = ChatInput(db)
        self.outbox = Outbox(db)
        self.facts = Facts(db)
