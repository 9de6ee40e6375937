"""What becomes of a reminder that falls due in quiet hours."""

from dataclasses import replace
from datetime import UTC, datetime

from gateway.app.loaded_config import LoadedConfig
from gateway.features.reminders.logic import when_due
from gateway.model.chats import Chat
from gateway.model.requests import Cadence, Reminder
from tests.support.queue import pending

CONFIG = """\
people: [{name: ada, owner: true, telegram: 1001, quietHours: "22:00-07:00", timezone: Asia/Tokyo}]
bots: [{name: tg, platform: telegram, token: "123456:a-token-that-is-never-used"}]
"""


def test_a_reminder_that_waited_goes_out_when_quiet_hours_end(tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG)
    config = LoadedConfig.load(tmp_path / "config.yaml").config
    request, dm = pending(), Chat("tg", "1001")
    once = request.rules.model_copy(update={"cadence": Cadence(every_ms=60_000, most=1)})
    request = replace(request, rules=once)
    midnight, seven = (datetime(2026, 3, 1, hour, tzinfo=UTC) for hour in (15, 22))

    waiting = when_due(request, dm, Reminder(next_at=midnight), config, midnight)

    assert waiting == Reminder(sent=0, next_at=seven)
    assert when_due(request, dm, waiting, config, seven) == Reminder(sent=1, next_at=None)
