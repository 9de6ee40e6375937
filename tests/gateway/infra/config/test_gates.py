"""The `gates` section."""

import pytest

from tests.support.files import TOKEN

HEAD = f"""people: [{{name: ada, owner: true}}]
keys: [{{name: ci, token: ci-{TOKEN}}}, {{name: ada, person: ada, token: ada-{TOKEN}}}]
"""


def config(gate, name="git"):
    return f"{HEAD}gates:\n  {name}: {{{gate}}}\n"


def test_a_gate_has_defaults_and_its_paths_are_under_the_configs_folder(folder):
    loaded = folder.load(config("command: [./serve, -v], workdir: w, keys: ci, pass: ['git_d*']"))

    gate = loaded.config.gates["git"]
    assert gate.server.command == (str(folder.path / "serve"), "-v")
    assert gate.server.workdir == folder.path / "w"
    assert (gate.wait_seconds, gate.timeout_seconds) == (45, 300)
    assert gate.passes("git_diff") and not gate.passes("Git_diff")


def test_with_no_keys_the_local_one_may_be_listed(folder):
    assert folder.load("gates: {git: {command: [serve], keys: [local]}}").problems == ()


@pytest.mark.parametrize(
    ("gate", "said"),
    [
        ("keys: [ci]", "Give the server's `command`, or its `url`"),
        ("command: [a], url: 'https://x.example', keys: [ci]", "not both"),
        ("command: [a], headers: {A: b}, keys: [ci]", "This goes with `url`"),
        ("url: 'https://x.example', env: {A: b}, keys: [ci]", "This goes with `command`"),
        ("url: 'https://x.example', headers: {A b: c}, keys: [ci]", "not a header's name"),
        ('url: "https://x.example", headers: {A: "b\\nc"}, keys: [ci]', "has a line break"),
        ("url: x.example, keys: [ci]", "not a web address"),
        ("command: serve --stdio, keys: [ci]", "Write the command as a list"),
        ("command: [a]", "List the asking keys"),
        ("command: [a], keys: [ada]", "is not an asking key"),
        ("command: [a], keys: [ci], wait: 0", "above 0"),
        ("command: [a], keys: [ci], wait: 45s", "is not a number"),
        ("command: [a], keys: [ci], hid: [x]", "Did you mean `hide`?"),
        ("command: [a], keys: [ci], env: {T: '${ADAS_KEY}'}", "one of the gateway's own secrets"),
    ],
)
def test_a_mistake_is_named(folder, monkeypatch, gate, said):
    monkeypatch.setenv("ADAS_KEY", f"ada-{TOKEN}")

    assert said in folder.error(config(gate)).message


def test_a_name_must_fit_in_a_url(folder):
    assert "part of a URL" in folder.error(config("command: [a], keys: [ci]", "a/b")).message


def test_a_rule_on_a_misspelt_gate_warns(folder):
    rules = """rules: [{name: r, when: 'gate == "gti"', deny: Not this one.}]"""

    warning = folder.warning(config("command: [a], keys: [ci]") + rules)

    assert "`gate` is never `gti`" in warning.message


def test_which_of_its_values_are_secrets(folder):
    folder.write(".env", f"ANY=from-a-variable\nPIN=4711\nDEBUG=1\nREPO={folder.path}\n")
    loaded = folder.load(
        HEAD
        + """gates:
  a:
    command: [serve, '${REPO}', 'postgres://app:in%20an%20argument@db/shop']
    env: {A: 'x-${ANY}', B: '${PIN}', C: '${DEBUG}', API_KEY: written-inline, ZONE: eu-central-1}
    keys: [ci]
  b:
    url: https://x.example/mcp?api_key=in-the-query&zone=eu-central-1
    headers: {Authorization: Bearer in-a-header, Proxy-Authorization: Basic dTppbi1iYXNpYw==}
    keys: [ci]
"""
    )

    a, b = (gate.server.secrets for gate in loaded.config.gates.values())
    assert {"from-a-variable", "4711", "written-inline", "in an argument"} <= a
    assert {"in-the-query", "in-a-header", "in-basic"} <= b
    assert (a | b).isdisjoint({"1", str(folder.path), "eu-central-1"})
    assert a | b <= loaded.config.secrets


def test_no_roles_agent_can_be_handed_a_gates_credential(folder):
    folder.write(".env", "GIT_TOKEN=only-for-the-gate\n")
    folder.markdown("roles/role-coder.md", "run: [agent]\nenv: {T: '${GIT_TOKEN}'}")

    error = folder.error(config("command: [a], env: {T: '${GIT_TOKEN}'}, keys: [ci]"))

    assert error.file.name == "role-coder.md"
