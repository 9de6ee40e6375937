"""The manifest asks for all that the adapter needs, and for nothing else."""

import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import adapters.slack
from adapters.simulators.slack.workspace import SCOPES as SIMULATED_SCOPES
from sayso.cli import main

SOURCE = "".join(path.read_text() for path in Path(adapters.slack.__file__).parent.glob("*.py"))
HISTORY = {"channels:history", "groups:history", "im:history"}
READ = {"channels:read", "groups:read"}
# What Slack asks of each method, in public channels, private channels and DMs.
SCOPES_BY_METHOD = {
    "apps_connections_open": set(),
    "auth_test": set(),
    "chat_postEphemeral": {"chat:write"},
    "chat_postMessage": {"chat:write"},
    "chat_update": {"chat:write"},
    "conversations_history": HISTORY,
    "conversations_info": READ,
    "usergroups_users_list": {"usergroups:read"},
    "conversations_join": {"channels:join"},
    "conversations_leave": {"channels:manage", "groups:write"},
    "conversations_open": {"im:write"},
    "conversations_replies": HISTORY,
    "files_upload_v2": {"files:write"},
    "views_open": set(),
    "views_publish": set(),
}
EVENTS_BY_LISTENER = {
    "message": {"message.channels", "message.groups", "message.im"},
    "member_joined_channel": {"member_joined_channel"},
    "channel_id_changed": {"channel_id_changed"},
    "app_home_opened": {"app_home_opened"},
}


@pytest.fixture
def printed(capsys):
    def run(*args):
        assert main(["slack-manifest", *args]) == 0
        return capsys.readouterr().out

    return run


def test_it_has_exactly_the_scopes_and_events_of_what_the_adapter_calls_and_hears(printed):
    called = re.findall(r"\bclient\.([a-z]+_\w+)\(", SOURCE)
    listeners = re.findall(r'\bapp\.event\("(\w+)"\)', SOURCE)
    needed = {scope for method in called for scope in SCOPES_BY_METHOD[method]}
    needed |= {"commands"} if "app.command(" in SOURCE else set()

    manifest = YAML().load(printed())

    # The simulator refuses a call that lacks its scope, so every Slack test runs on these.
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == needed == SIMULATED_SCOPES
    events = {event for listener in listeners for event in EVENTS_BY_LISTENER[listener]}
    assert sorted(manifest["settings"]["event_subscriptions"]["bot_events"]) == sorted(events)
    assert manifest["settings"]["socket_mode_enabled"] is True
    assert "url" not in json.dumps(manifest)


def test_http_mode_names_the_address_wherever_slack_needs_it(printed):
    url = "https://sayso.example.com/slack/sl"
    args = ("--mode", "http", "--url", url, "--name", "Ops: #1")

    manifest = json.loads(printed(*args, "--json"))

    settings = manifest["settings"]
    assert settings["socket_mode_enabled"] is False
    assert settings["event_subscriptions"]["request_url"] == url
    assert settings["interactivity"]["request_url"] == url
    assert manifest["features"]["slash_commands"][0]["url"] == url
    assert YAML().load(printed(*args)) == manifest


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--mode", "http"], "Give --url"),
        (["--url", "https://sayso.example.com"], "<publicUrl>/slack/<bot>"),
        (["--mode", "socket", "--url", "https://sayso.example.com/slack/sl"], "Leave out --url"),
        (["--name", "x" * 36], "1 to 35"),
    ],
)
def test_a_manifest_that_could_not_work_is_refused(capsys, args, said):
    assert main(["slack-manifest", *args]) == 2
    assert said in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "bot"),
    [("Ops Bot", "Ops Bot"), ("Ops: #1", "Ops 1"), ("Décision ✅", "Decision"), ("承認", "Sayso")],
)
def test_the_bot_gets_a_name_that_slack_can_make_a_username_of(printed, name, bot):
    manifest = json.loads(printed("--name", name, "--json"))

    assert manifest["display_information"]["name"] == name
    assert manifest["features"]["bot_user"]["display_name"] == bot
