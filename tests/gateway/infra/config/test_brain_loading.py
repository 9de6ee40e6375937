import pytest

from gateway.infra.config.intents import built_in_intents
from gateway.model.brain import DEFAULT_ROLE, AskingLimits, Brain, Manifest, Role
from gateway.model.risk import Risk

MANIFEST = "brain/constitution/MANIFEST.yaml"


def test_every_file_is_optional(folder):
    loaded = folder.load()

    assert loaded.brain == Brain(intents=built_in_intents())
    assert (loaded.hooks, loaded.problems) == ({}, ())


def test_the_manifest_is_read_and_zero_is_not_the_default(folder):
    text = "chief: {role: boss}\ndelegation: {parent_first_ms: '0'}\n"
    folder.write(MANIFEST, text + "pipelines: {approvalExpiresInHours: 0.5}")

    assert folder.load().brain.manifest == Manifest("boss", 0, 0.5)


def test_a_role_is_read_from_any_folder(folder, monkeypatch):
    monkeypatch.setenv("T_MAIL_KEY", "k")
    front_matter = """
        capabilities: ['*', HITL:READ, email:Send]
        delegation: {parentFirstMs: 0, roles: [mailer, default]}
        prompt_flags: {questions: "false"}
        asking: {riskFloor: High, maxQuestions: "3", expiresInMs: 60_000, tags: [News, 2026]}
        run: [./send.sh, "${NOT_EXPANDED}"]
        workdir: work
        env: {mail_key: "${T_MAIL_KEY}", retryCount: 007}
    """
    folder.markdown("team/deep/role-mailer.md", front_matter, "You send mail.")

    assert folder.load().brain.roles == {
        "default": DEFAULT_ROLE,
        "mailer": Role(
            "mailer",
            capabilities={"*", "hitl:read", "email:Send"},
            parent_first_ms=0,
            child_roles=("mailer", "default"),
            may_ask_questions=False,
            asking=AskingLimits(Risk.DANGEROUS, 3, 60_000, tags={"News", "2026"}),
            run=(str(folder.brain / "work/send.sh"), "${NOT_EXPANDED}"),
            workdir=folder.brain / "work",
            env={"mail_key": "k", "retryCount": "007"},
            instructions="You send mail.",
        ),
    }


def test_an_empty_list_allows_nothing_where_no_list_allows_the_default(folder):
    folder.markdown("role-a.md", "delegation: {roles: []}\nasking: {tags: []}")
    folder.write("brain/role-b.md", "Only instructions.")

    roles = folder.load().brain.roles

    assert (roles["a"].child_roles, roles["a"].asking.tags) == ((), frozenset())
    assert (roles["b"].child_roles, roles["b"].asking.tags) == (None, None)


def test_a_file_replaces_the_default_role(folder):
    folder.markdown("role-default.md", "capabilities: []")

    assert not folder.load().brain.roles["default"].holds("hitl:request")


@pytest.mark.parametrize(
    ("front_matter", "advice"),
    [
        ("capabilities: [*]", "Quote a value that starts with *"),
        ("capabilities: hitl:request, agent:execute", "in brackets"),
        ("delegation: {roles: [mailr]}", "Did you mean `mailer`?"),
        ("delegation: {parentFirstMs: -1}", "out of range"),
        ("delegation: {parentFirstMs: 60s}", "no unit"),
        ("asking: {riskFloor: dangerus}", "Did you mean `dangerous`?"),
        ("asking: {route: finance}", "not a route of the config"),
        ("webhook: crm", "not a webhook of the config"),
        ("webhook: crm\nrun: [cat]", "not both"),
        ("env: {A-B: c}", "letters, digits and _"),
    ],
)
def test_a_mistake_in_a_role_stops_start_up(folder, front_matter, advice):
    path = folder.markdown("role-mailer.md", front_matter)

    error = folder.error()

    assert (error.file, error.line) == (path, 2)
    assert advice in error.message


def test_an_engines_keys_only_warn(folder):
    folder.write(MANIFEST, "models: {a: b}\ndelegation: {parentFirstMs: 5, maxDepth: 3}")
    folder.markdown("role-a.md", "tools: [search]\ncapabilities: [hitl:requests]")

    loaded = folder.load()

    assert loaded.brain.manifest.parent_first_ms == 5
    keys = [problem.key for problem in loaded.problems]
    assert keys == ["models", "delegation.maxDepth", "tools", "capabilities[0]"]


@pytest.mark.parametrize(
    ("front_matter", "advice"),
    [
        ("asking: {riskFlor: dangerous}", "Did you mean `riskFloor`?"),
        ("riskFloor: dangerous", "Indent `riskFloor` under `asking`."),
        ("asking:\nroute: payments", "Indent `route` under `asking`."),
        ("askng: {riskFloor: dangerous}", "Write `asking`."),
        ("promptFlag: {questions: false}", "Write `promptFlags`."),
    ],
)
def test_a_limit_that_would_not_hold_is_an_error(folder, front_matter, advice):
    folder.markdown("role-a.md", front_matter)

    assert advice in folder.error().message


@pytest.mark.parametrize(
    "front_matter",
    [
        "timeout: 300\nsecrets: [OPENAI_KEY]",
        "timeout: 0s\nsecrets: vault",
        "timeout: {a: 1}\nsecrets: {a: b}",
    ],
)
def test_an_engines_own_timeout_and_secrets_are_ignored_with_a_warning(folder, front_matter):
    folder.markdown("role-a.md", front_matter)

    loaded = folder.load()

    role = loaded.brain.roles["a"]
    assert (role.timeout, role.gets_secrets) == (None, False)
    assert [problem.key for problem in loaded.problems] == ["timeout", "secrets"]


def test_two_files_cannot_define_one_role(folder):
    first, second = folder.markdown("a/role-x.md", ""), folder.markdown("b/role-x.md", "")

    error = folder.error()

    assert error.file == second
    assert str(first) in error.message


def test_hidden_files_and_circular_links_are_passed_over(folder):
    folder.markdown("role-a.md", "")
    folder.write("brain/.git/role-a.md", "---")
    folder.write("brain/._a.hook.md", b"\0\5")
    (folder.brain / "loop").symlink_to(folder.brain)

    assert list(folder.load().brain.roles) == ["default", "a"]
