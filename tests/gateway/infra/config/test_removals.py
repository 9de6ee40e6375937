"""What is in force after a file is saved that is broken, cut off, or names a leaver."""

import asyncio
from textwrap import dedent

import pytest

from gateway.infra.config import files
from gateway.infra.config.files import SavedConfig, watch_config
from tests.support.files import TOKEN
from tests.support.waiting import PATIENCE

GOOD = dedent(f"""\
    people:
      - name: ada
        owner: true
      - name: bob
        owner: true
        groups: [oncall]
      - name: cleo
        backup: bob
      - name: ${{FOURTH}}
    keys:
      - {{name: ci, token: ci-{TOKEN}}}
      - {{name: laptop, token: laptop-{TOKEN}, person: bob}}
      - {{name: boss, token: "${{BOSS}}", supervisor: {{}}}}
      - {{name: junior, token: junior-{TOKEN}, supervisor: {{parent: boss}}}}
    routes:
      deploys:
        - {{to: ["supervisor:*"], agree: 2, timeout: 1m}}
        - {{to: ["person:bob", "group:oncall", "key:ci"]}}
    rules:
      - {{name: all, when: "true", to: ["group:oncall"]}}
""")
DOTENV = f"FOURTH=dan\nBOSS=boss-{TOKEN}\n"
BOB = "  - name: bob\n    owner: true\n    groups: [oncall]\n"
EVERYONE = "ada bob cleo dan / ci laptop boss junior"


@pytest.fixture
def save(folder):
    """Saves a version over `GOOD`, and returns what is then in force."""
    folder.write(".env", DOTENV)
    loaded = folder.load(GOOD)

    def save(text, dotenv=DOTENV):
        folder.config_path.write_text(text)
        folder.write(".env", dotenv)
        loaded.reload_config(SavedConfig.read(folder.config_path))
        return loaded.in_force

    return save


def names(in_force):
    config = in_force.config
    return " / ".join(" ".join(it.name for it in each) for each in (config.people, config.keys))


def without(start):
    return "".join(line for line in GOOD.splitlines(keepends=True) if start not in line)


@pytest.mark.parametrize(
    ("text", "left", "dangling"),
    [
        (GOOD.replace(BOB, ""), EVERYONE.replace("bob ", ""), {"person:bob", "group:oncall"}),
        (without("groups:"), EVERYONE, {"group:oncall"}),
        (without("name: ci"), EVERYONE.replace("ci ", ""), {"key:ci"}),
        (without("name: boss"), EVERYONE.replace("boss ", ""), {"supervisor:boss", "supervisor:*"}),
    ],
    ids=["person", "last member", "key", "supervisor"],
)
def test_a_leavers_name_is_reported_and_holds_nothing_up(save, text, left, dangling):
    before = save(GOOD).config

    in_force = save(text)

    assert (in_force.is_as_saved, names(in_force)) == (True, left)
    assert {problem.dangling for problem in in_force.problems if problem.is_error} == dangling
    # Were the name dropped, the tier would fall to the owners and the key would ask.
    assert (in_force.config.routes, in_force.config.rules) == (before.routes, before.rules)
    assert not in_force.config.key("laptop").asks


def test_a_name_that_nobody_ever_had_is_a_typo(save):
    in_force = save(GOOD.replace("person:bob", "person:bbo").replace("cleo", "clara"))

    assert (in_force.is_as_saved, names(in_force)) == (False, EVERYONE.replace("cleo ", ""))
    assert "person:bob" in in_force.config.routes["deploys"][1].to


MISTAKES = {
    "a value elsewhere": ("timeout: 1m", "timeout: soon"),
    "syntax elsewhere": ('to: ["group:oncall"]}', 'to: ["group:oncall"'),
    "a value in people": ("backup: bob", "backup: bob\n    quietHours: late"),
    "syntax in people": ("    backup: bob", "\tbackup: bob"),
    "a name's key": ("- name: cleo", "- nmae: cleo"),
    "a lost dash": ("- name: cleo", "  name: cleo"),
    "a lost indent": ("    backup: bob", "timezone: UTC"),
    "syntax in keys": ("supervisor: {}}", "supervisor: {}"),
    "an unset variable": ("${BOSS}", "${BOS}"),
    "an unset name": ("${FOURTH}", "${FORTH}"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_removes_nobody_and_saves_no_leaver(save, mistake):
    broken = GOOD.replace(*MISTAKES[mistake])
    assert names(save(broken)) == EVERYONE

    in_force = save(broken.replace(BOB, "").replace(f"  - {{name: ci, token: ci-{TOKEN}}}\n", ""))

    assert (in_force.is_as_saved, names(in_force)) == (False, "ada cleo dan / laptop boss junior")
    assert names(save(GOOD)) == EVERYONE


def test_a_broken_file_takes_rights_away_and_gives_none(save):
    text = GOOD.replace(BOB, "  - name: bob\n  - {name: eve, owner: true}\n") + "nonsense: 1\n"
    text = text.replace("backup: bob", "owner: true")

    in_force = save(text, DOTENV.replace("boss-", "another-"))

    assert names(in_force) == EVERYONE.replace("boss ", "")
    bob, cleo = in_force.config.people[1:3]
    assert (bob.owner, bob.groups, cleo.owner, cleo.backup) == (False, (), False, None)


def test_the_last_owner_can_be_removed_and_nobody_takes_their_place(save):
    in_force = save(GOOD.replace(BOB, "").replace("  - name: ada\n    owner: true\n", ""))

    assert [(it.name, it.owner) for it in in_force.config.people] == [
        ("cleo", False),
        ("dan", False),
    ]
    assert in_force.config.listed(in_force.config.primary_owner.name) is None


def test_a_file_that_ends_before_its_first_key_changes_nothing(save):
    before = save(GOOD).config
    for length in range(GOOD.index(f"ci-{TOKEN}")):
        in_force = save(GOOD[:length])
        assert (in_force.is_as_saved, in_force.config) == (False, before), GOOD[:length]
    assert save(GOOD, dotenv="").config == before


@pytest.mark.parametrize("keys", ["keys: []\n", "keys:\n", ""])
def test_every_key_can_be_removed(save, keys):
    in_force = save(GOOD[: GOOD.index("keys:")] + keys + GOOD[GOOD.index("routes:") :])

    assert (in_force.is_as_saved, in_force.config.keys) == (True, ())


async def test_a_file_that_is_still_being_written_is_not_read(folder, monkeypatch):
    monkeypatch.setattr(files, "SETTLING_SECONDS", PATIENCE)
    first = asyncio.ensure_future(anext(watch_config(SavedConfig.read(folder.config_path))))

    folder.config_path.write_text(GOOD[: GOOD.index("routes:")])
    await asyncio.wait([first], timeout=0.5)  # a slow writer, whom the watcher sees at work
    folder.config_path.write_text(GOOD)
    monkeypatch.setattr(files, "SETTLING_SECONDS", 0)

    assert (await first).file.data == GOOD.encode()


def test_a_change_to_dotenv_that_the_environment_overrides_is_reported(save, monkeypatch):
    monkeypatch.setenv("BOSS", f"boss-{TOKEN}")
    assert not [it for it in save(GOOD).problems if it.key == "BOSS"]

    in_force = save(GOOD, DOTENV.replace("boss-", "another-"))

    (problem,) = (it for it in in_force.problems if it.key == "BOSS")
    assert "environment" in problem.message
