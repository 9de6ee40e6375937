import pytest

from tests.support.files import TOKEN, WEBHOOK_SECRET

ADA = "{name: ada, owner: true, telegram: 1}"
TG = "name: tg, platform: telegram"
CI = f"name: ci, token: {TOKEN}"

MISTAKES = [
    ("server: {prot: 1}", "server.prot", "Did you mean `port`?"),
    ("server: {port:1}", "server.port...", "a colon and then a space"),
    ("server: {host: 'localhost:80'}", "server.host", "with no port"),
    ("server: {publicUrl: sayso.example}", "server.publicUrl", "https://"),
    ("server: {publicUrl: 'https://a.example/?x'}", "server.publicUrl", "Remove the part"),
    ("dataDir: config.yaml", "dataDir", "Name a folder"),
    ("database: sqlite:///a.db", "database", "leave this empty for SQLite"),
    ("database: postgresql://ada:a/b@db/x", "database", "percent-encode"),
    ("timezone: Europe/Berln", "timezone", "Did you mean `Europe/Berlin`?"),
    ("timezone: ../../etc", "timezone", "not a time zone"),
    ("retentionDays: 0", "retentionDays", "remove this key"),
    ("secretTtlHours: 0", "secretTtlHours", "above 0"),
    ("defaultRun: claude -p", "defaultRun", "as a list"),
    ("people: []", "people", "owner: true"),
    ("people: [{name: ada}]", "people", "owner: true"),
    (f"people: [{ADA}, {{name: b, quietHours: 10pm-7am}}]", "people[1].quietHours", "24-hour"),
    (f"people: [{ADA}, {{name: b, quietHours: 24:30-07:00}}]", "people[1].quietHours", "24-hour"),
    (f"people: [{ADA}, {{name: b, quietHours: 0:00-24:00}}]", "people[1].quietHours", "different"),
    (f"people: [{ADA}, {{name: b, timezone: Asia/Tokio}}]", "people[1].timezone", "`Asia/Tokyo`"),
    ("people: [{owner: true}]", "people[0].name", "missing"),
    ("people: [{name: 'agent:1', owner: true}]", "people[0].name", "colon"),
    (f"people: [{ADA}, {{name: Ada}}]", "people[1].name", "same as people[0].name"),
    (f"people: [{ADA}, {{name: b, telegram: '1'}}]", "people[1].telegram", "one person"),
    (f"people: [{ADA}, {{name: b, telegram: '@b'}}]", "people[1].telegram", "not a username"),
    (f"people: [{ADA}, {{name: b, owner: maybe}}]", "people[1].owner", "true nor false"),
    ("bots: [{name: a, platform: slak}]\nchats: {x: 'a:C01'}", "bots[0].platform", "`slack`?"),
    ("bots: [{name: a/b, platform: slack}]", "bots[0].name", "URLs"),
    (f"bots: [{{{TG}}}, {{{TG}}}]", "bots[1].name", "same as bots[0].name"),
    (f"bots: [{{{TG}, mode: socket}}]", "bots[0].mode", "`polling`, `webhook`"),
    (f"bots: [{{{TG}, appToken: x}}]", "bots[0].appToken", "does not take"),
    (f"bots: [{{{TG}, token: x, mode: webhook}}]", "bots[0].mode", "publicUrl"),
    ("bots: [{name: a, platform: slack, token: x}]", "bots[0].appToken", "set appToken"),
    (f"bots: [{{{TG}, hitlChat: '-1:x'}}]", "bots[0].hitlChat", "topic id"),
    (f"bots: [{{{TG}, hitlChat: opss}}]\nchats: {{ops: 'tg:1'}}", "bots[0].hitlChat", "`ops`?"),
    (
        f"bots: [{{{TG}, hitlChat: ops}}, {{name: b, platform: slack}}]\nchats: {{ops: 'b:C01'}}",
        "bots[0].hitlChat",
        "a chat of the bot `b`",
    ),
    (f"bots: [{{{TG}}}]\nchats: {{ops: 'tgg:1'}}", "chats.ops", "Did you mean `tg`?"),
    ("keys: [{name: ci, token: '${T_UNSET:-}'}]", "keys[0].token", "needs a token"),
    (f"bots: [{{{TG}, token: {TOKEN}}}]\nkeys: [{{{CI}}}]", "keys[0].token", "bots[0].token"),
    ("keys: [{name: a, token: x, person: owner}]", "keys[0].token", "at least 16 characters"),
    ("keys: [{name: ci, token: 0123456789abcde}]", "keys[0].token", "openssl rand"),
    ("server: {metricsToken: abc}", "server.metricsToken", "at least 16"),
    (f"bots: [{{{TG}, webhookSecret: abc}}]", "bots[0].webhookSecret", "at least 16"),
    ("bots: [{name: a, platform: slack, signingSecret: x}]", "bots[0].signingSecret", "16"),
    ("webhooks: {a: {url: 'https://a.example', secret: whsec_YWJj}}", "webhooks.a.secret", "16"),
    (f"people: [{ADA}]\nkeys: [{{{CI}, person: adda}}]", "keys[0].person", "`ada`?"),
    (f"keys: [{{{CI}, person: ''}}]", "keys[0].person", "empty"),
    (f"keys: [{{{CI}, person: owner, maxPending: 1}}]", "keys[0].maxPending", "never asks"),
    (f"keys: [{{{CI}, sessions: '${{T_UNSET:-}}'}}]", "keys[0].sessions", "empty"),
    (f"keys: [{{{CI}, capabilities: [hitl:reed]}}]", "keys[0].capabilities[0]", "`hitl:read`?"),
    (f"keys: [{{{CI}, model: true, role: defualt}}]", "keys[0].role", "`default`?"),
    (f"keys: [{{{CI}, roles: [defualt]}}]", "keys[0].roles[0]", "`default`?"),
    (f"keys: [{{{CI}, person: owner, roles: [default]}}]", "keys[0].roles", "never asks"),
    (f"keys: [{{{CI}, roles: [default], sessions: [a]}}]", "keys[0].sessions", "with `roles`"),
    ("webhooks: {a: 'https://a.example'}", "webhooks.a", "`key: value` pairs"),
    ("webhooks: {a: {url: 'https://a.example'}}", "webhooks.a.secret", "missing"),
    ("webhooks: {a: {url: 'https://a.example', secret: a-b}}", "webhooks.a.secret", "base64"),
    (f"webhooks: {{a: {{url: 'file:///a', secret: {WEBHOOK_SECRET}}}}}", "webhooks.a.url", "https"),
]


@pytest.mark.parametrize(("text", "key", "advice"), MISTAKES)
def test_one_mistake_is_one_error_with_its_key_and_fix(folder, text, key, advice):
    error = folder.error(text)

    assert error.key == key
    assert advice in error.message


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (f"keys: [{{{CI}, role: default}}]", "Add `model: true`"),
        (f"keys: [{{{CI}, roles: [default]}}]", "Nothing runs this role"),
        (f"bots: [{{{TG}, role: Chief}}]", "Did you mean `chief`?"),
        (
            f"bots: [{{{TG}, token: '1:a'}}]",
            "no hitlChat, and the first owner has no `telegram` id",
        ),
        ("webhooks: {a: {url: 'https://a.example', secret: whsec_YWJjZGVmZ2hpamts}}", "24 bytes"),
        ("brain: brian", "no such folder"),
    ],
)
def test_what_works_but_looks_unmeant_is_a_warning(folder, text, advice):
    assert advice in folder.warning(text).message


def test_every_mistake_in_every_file_is_reported_at_once_in_order(folder):
    folder.markdown("role-mailer.md", "asking:\n  riskFloor: grave")
    folder.markdown("a.hook.md", "event: hitl:responded\nagent: {role: mailer}\nattempts: many")

    errors = folder.errors("""
        keys:
          - name: ci
        server:
          port: http
        timezon: UTC
    """)

    assert [(error.file.name, error.line, error.key) for error in errors] == [
        ("config.yaml", 2, "keys[0].token"),
        ("config.yaml", 4, "server.port"),
        ("config.yaml", 5, "timezon"),
        ("role-mailer.md", 3, "asking.riskFloor"),
        ("a.hook.md", 4, "attempts"),
    ]
