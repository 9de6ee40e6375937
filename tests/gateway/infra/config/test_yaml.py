import pytest

from tests.support.files import TOKEN

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("server:\n\tport: 1\n", 2, "Indent with spaces"),
        ("server:\n\u00a0\u00a0port: 1\n", 2, "non-breaking space"),
        ("server:\n  port:\u00a01\n", 2, "non-breaking space"),
        ("brain: a\ntimezone: UTC\nbrain: b\n", 3, "already on line 1"),
        ("dataDir: a\ndata_dir: b\n", 2, "already on line 1"),
        ("brain: a\nkeys: [{name: ci, token: ${CI}}]\n", 2, "quote a variable"),
        ('brain: a\ndataDir: "C:\\Users\\ada"\n', 2, "single quotes"),
        ('brain: "a\ntimezone: UTC\n\n', 1, "quotes"),
        ("brain: “a”\n", 1, "curly quotes"),
        ("brain: a\n---\ntimezone: UTC\n", 3, "second YAML document"),
        ("```yaml\nbrain: a\n```\n", 1, "Remove the ```"),
        ("brain: !!str 1\ndataDir: !!python/name:os.system y\n", 2, "Quote the value"),
        ("brain: &a [*a]\n", 1, "no such anchor"),
        ("#\nbrain: a\x07\n", 2, "control character"),
        ('brain: "\\ud800"\n', 1, "not a character"),
        ("brain: " + "[" * 500, 1, "nested more than 32"),
        (BOMB, 6, "over 100,000 values"),
        ("- a\n- b\n", 1, "`key: value` pairs"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_yaml_is_refused_with_its_line_and_the_fix(folder, text, line, advice):
    error = folder.error(text)

    assert error.line == line
    assert advice in error.message


def test_aliases_and_merges_work_and_own_keys_win(folder):
    config = folder.load("""
        bots:
          - &first {name: one, platform: telegram, hitlChat: -5}
          - {<<: *first, name: two}
    """).config

    assert [str(bot.hitl_chat) for bot in config.bots] == ["one:-5", "two:-5"]


def test_document_markers_and_trailing_tabs_are_harmless(folder):
    assert folder.load("---\nserver:\t\n  port: 9\t\n\t\n---\n").config.server.port == 9


@pytest.mark.parametrize("port", ["9000", '"9000"', "'9000 '", "9_000", "9000.0", "+9000", "9e3"])
def test_a_number_may_be_quoted_or_spelled_otherwise(folder, port):
    assert folder.load(f"server: {{port: {port}}}").config.server.port == 9000


@pytest.mark.parametrize("port", ["9,000", "90.5", "0", "70000", "true", ".nan", "1e99", "[1]"])
def test_a_number_that_would_need_a_guess_is_refused(folder, port):
    error = folder.error(f"server:\n  port: {port}")

    assert (error.line, error.key) == (2, "server.port")


@pytest.mark.parametrize(
    ("flag", "meaning"), [('"true"', True), ("YES", True), ('"false"', False), ("Off", False)]
)
def test_a_flag_means_what_it_says_in_quotes_and_any_case(folder, flag, meaning):
    config = folder.load(f"people: [{{name: a, owner: true}}, {{name: b, owner: {flag}}}]").config

    assert config.people[1].owner is meaning


@pytest.mark.parametrize(
    "text",
    [
        f"keys: [{{name: ci, token:{TOKEN}}}]",
        f"keys: [{{name: ci, {TOKEN}}}]",
        f"keys: [{TOKEN}]",
        f"keys:\n  - name: ci\n    token: *{TOKEN}",
        f"keys:\n  - name: ci\n    token: !{TOKEN}",
        f'keys:\n  - name: ci\n    token: "{TOKEN}',
        f"keys:\n  - name: ci\n    token: {TOKEN}: x",
        f"keys:\n  - name: ci\n    token: {TOKEN}\n    token: {TOKEN}",
        f"keys: [{{name: a, token: {TOKEN}}}, {{name: b, token: {TOKEN}}}]",
        f"keys: [{{name: a, token: Bearer {TOKEN}}}]",
        f"bots: [{{name: a, platform: slack, hitlChat: {TOKEN}}}]",
        f"chats: {{ops: {TOKEN}}}",
        f"database: mysql://ada:{TOKEN}@db/x",
        f"webhooks: {{crm: {{url: 'crm/{TOKEN}', secret: {TOKEN}}}}}",
    ],
)
def test_no_error_repeats_a_secret(folder, text):
    assert TOKEN not in "".join(map(str, folder.errors(text)))
