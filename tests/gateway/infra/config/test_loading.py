import pytest

from adapters.registry import PLATFORMS
from gateway.app.loaded_config import LoadedConfig
from gateway.infra.config.loading import find_config, read_config
from gateway.infra.config.problems import ProblemsError
from gateway.model.chats import Chat
from gateway.model.settings import Key, Person
from tests.support.files import TOKEN, WEBHOOK_SECRET

FULL = f"""
    server: {{host: "::", port: 9000, public_url: "https://sayso.example/"}}
    data_dir: ../state
    database: postgres://sayso:p%40ss@db/sayso
    timezone: america/new_york
    defaultRun: [./agent.sh, -p, "", null]
    retentionDays: "30"
    people:
      - {{name: cleo, telegram: 9007199254740993, groups: finance}}
      - {{name: ada, owner: true, slack: U01ADA}}
    bots:
      - name: tg
        platform: Telegram
        token: 1:telegram
        hitl_chat: -1001234567890:70
        mode: WEBHOOK
      - {{name: sl, platform: slack, token: xoxb-1, app_token: xapp-0123456789a, hitlChat: ops}}
      - {{name: spare, platform: slack, hitlChat: "spare:C02OPS"}}
    chats:
      ops: sl:C01OPS:1712345678.000100
    keys:
      - name: ci
        token: {TOKEN}
        sessions: ["ci-*"]
        capabilities: [HITL:Read]
        maxPending: 10
      - {{name: ada-cli, token: ada-{TOKEN}, person: ada, model: true}}
    webhooks:
      my_crm: {{url: "https://crm.example/hook", secret: {WEBHOOK_SECRET}}}
"""


def test_every_setting_arrives_as_it_was_meant(folder):
    config = folder.load(FULL).config

    assert config.server.url == "https://sayso.example"
    assert (config.data_dir, config.brain_dir) == (folder.path.parent / "state", folder.brain)
    assert config.database == "postgresql://sayso:p%40ss@db/sayso"
    assert config.timezone.key == "America/New_York"
    assert config.default_run == (str(folder.path / "agent.sh"), "-p", "", "null")
    assert config.retention_days == 30
    assert config.people[0] == Person("cleo", False, {"telegram": "9007199254740993"}, ("finance",))
    assert config.primary_owner.name == "ada"
    assert [(bot.on, bot.mode, bot.hitl_chat) for bot in config.bots] == [
        (True, "webhook", Chat("tg", "-1001234567890", "70")),
        (True, "socket", Chat("sl", "C01OPS", "1712345678.000100")),
        (False, "socket", Chat("spare", "C02OPS")),
    ]
    assert config.bot("sl").credentials == {"appToken": "xapp-0123456789a"}
    assert config.keys == (
        Key("ci", TOKEN, sessions=("ci-*",), capabilities={"hitl:read"}, max_pending=10),
        Key("ada-cli", f"ada-{TOKEN}", person="ada", model=True),
    )
    assert config.webhooks["my_crm"].url == "https://crm.example/hook"


def test_every_secret_is_known_and_none_is_in_the_repr(folder):
    config = folder.load(FULL).config

    tokens = {"1:telegram", "xoxb-1", "xapp-0123456789a", TOKEN, f"ada-{TOKEN}", WEBHOOK_SECRET}
    assert config.secrets == {*tokens, "p%40ss", "p@ss"}
    assert [secret for secret in config.secrets if secret in repr(config)] == []


def test_an_empty_file_gives_one_implicit_owner_and_folders_beside_it(folder):
    config = folder.load("# nothing yet\n").config

    assert config.people == (Person("owner", owner=True),)
    assert config.data_dir == folder.path / ".sayso"


def test_with_no_file_the_folders_are_the_users_own(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)

    config = read_config(None, PLATFORMS).config

    assert config.data_dir == tmp_path / ".local/share/sayso"
    assert config.brain_dir == tmp_path / "settings/sayso/brain"


def test_the_option_wins_over_the_variable_which_wins_over_the_folder(folder, monkeypatch):
    option, variable = folder.write("a.yaml", ""), folder.write("b.yaml", "")
    monkeypatch.chdir(folder.path)
    monkeypatch.setenv("SAYSO_CONFIG", "b.yaml")
    assert (find_config(option), find_config(None)) == (option, variable)

    monkeypatch.delenv("SAYSO_CONFIG")
    assert find_config(None) == folder.config_path

    folder.config_path.unlink()
    assert find_config(None) is None


def test_a_named_file_that_is_missing_never_falls_back_on_the_defaults(tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_CONFIG", str(tmp_path / "gone.yaml"))

    with pytest.raises(ProblemsError, match=r"gone\.yaml.*Correct SAYSO_CONFIG"):
        find_config(None)


def test_loading_only_the_config_refuses_its_mistakes_too(folder):
    with pytest.raises(ProblemsError, match=r"config\.yaml:1: error: brian: .*`brain`"):
        LoadedConfig.load(folder.write("config.yaml", "brian: x"), needs_brain=False)
