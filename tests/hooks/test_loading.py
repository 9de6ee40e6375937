from datetime import timedelta

import pytest

from gateway.core.kinds import KINDS
from tests.support.files import TOKEN, WEBHOOK_SECRET

CONFIG = f"""
    bots: [{{name: tg, platform: telegram, token: "1:bot", hitlChat: ops}}]
    chats: {{ops: "tg:-5"}}
    webhooks: {{crm: {{url: "https://crm.example", secret: {WEBHOOK_SECRET}}}}}
    routes: {{small: [{{to: owners}}]}}
    rules:
      - {{name: no-drops, when: 'title == "drop"', deny: No drops.}}
      - {{name: refunds, when: 'call.name == "refund"', to: [owners], risk: dangerous}}
    keys: [{{name: ci, token: {TOKEN}}}, {{name: me, token: me-{TOKEN}, person: owner}}]
"""
EVENT = "event: hitl:responded\n"
RUN = "run: [cat]\n"


@pytest.fixture(autouse=True)
def config_and_role(folder):
    folder.write("config.yaml", CONFIG)
    folder.markdown("role-mailer.md", RUN)


@pytest.mark.parametrize(
    ("action", "described"),
    [
        ("agent: {role: mailer}", "agent mailer"),
        ("run: [echo, a b, 1.10]", "run echo 'a b' 1.10"),
        ("webhook: crm", "webhook crm"),
        ("notify: ops", "notify tg:-5"),
        ("notify: tg:-100:7", "notify tg:-100:7"),
    ],
)
def test_a_hook_is_named_by_its_path_and_has_one_action(folder, action, described):
    folder.markdown("mail/role-send.hook.md", EVENT + action)

    loaded = folder.load()

    hook = loaded.hooks["mail/role-send"]
    assert hook.describe_action() == described
    assert (hook.timeout, hook.attempts, hook.concurrency) == (timedelta(minutes=10), 5, 4)
    assert list(loaded.brain.roles) == ["default", "mailer"]


def test_options_are_read_in_any_spelling(folder):
    options = "event: HITL:Requested\ntimeout: 1H 30m\nattempts: '1'\nconcurrency: 2\n"
    folder.markdown("a.hook.md", options + RUN)

    hook = folder.load().hooks["a"]

    assert hook.event == "hitl:requested"
    assert (hook.timeout, hook.attempts, hook.concurrency) == (timedelta(minutes=90), 1, 2)


@pytest.mark.parametrize(
    ("front_matter", "line", "advice"),
    [
        (RUN, 1, "`event: hitl:responded`"),
        (RUN + "event: hitl:respond", 3, "Did you mean `hitl:responded`?"),
        (EVENT, 1, "does nothing"),
        (EVENT + "webhook: crm\n" + RUN, 4, "one action"),
        (EVENT + "run: echo hi", 3, "as a list"),
        (EVENT + "run: []", 3, "names no program"),
        (EVENT + "run: [echo, {{title}}]", 3, "Quote"),
        (EVENT + "agent: {role: mailr}", 3, "Did you mean `mailer`?"),
        (EVENT + "agent: {role: default}", 3, "`defaultRun`"),
        (EVENT + "webhook: https://crm.example", 3, "not a webhook of the config"),
        (EVENT + "notify: opps", 3, "Did you mean `ops`?"),
        (EVENT + RUN + "filters: {kind: approval}", 4, "Did you mean `filter`?"),
        (EVENT + RUN + "filter: {tag: news}", 4, "Did you mean `tags`?"),
        (EVENT + RUN + "filter: {decision: approve}", 4, "Did you mean `approved`?"),
        (EVENT + RUN + "filter: {kind: [question, aproval]}", 4, "Did you mean `approval`?"),
        (EVENT + RUN + "filter: {tags: }", 4, "nothing would match"),
        (EVENT + RUN + "filter: {response: approve}", 4, "is an object"),
        ("event: hitl:requested\n" + RUN + "filter: {decision: denied}", 4, "no decision yet"),
        (EVENT + RUN + "filter: {call: refund}", 4, "`call.name: refund`"),
        (EVENT + RUN + "filter: {call_name: refund}", 4, "Did you mean `call.name`?"),
        (EVENT + RUN + "filter: {call: {}}", 4, "nothing would match"),
        (EVENT + RUN + "timeout: 10", 4, "Give it a unit"),
        (EVENT + RUN + "timeout: -5s", 4, "above 0"),
        (EVENT + RUN + "attempts: 0", 4, "from 1 to"),
        (EVENT + RUN + "template: ninja", 4, "Did you mean `jinja`?"),
    ],
)
def test_a_mistake_in_a_hook_names_its_line_and_fix(folder, front_matter, line, advice):
    folder.markdown("a.hook.md", front_matter)

    error = folder.error()

    assert error.line == line
    assert advice in error.message


def test_a_jinja_mistake_has_the_files_line(folder):
    folder.markdown("a.hook.md", EVENT + RUN + "template: Jinja", "\nfine\n{{ tags | nope }}")

    assert folder.error().line == 8


def test_a_notice_needs_a_message(folder):
    folder.markdown("a.hook.md", EVENT + "notify: ops", "")

    assert "no message" in folder.error().message


def test_a_filter_on_the_decision_at_a_vote_is_an_error(folder):
    folder.markdown("a.hook.md", "event: hitl:voted\n" + RUN + "filter: {decision: approved}")

    assert "no decision yet" in folder.error().message


def test_a_filter_on_a_checkpoint_is_an_error(folder):
    folder.markdown("a.hook.md", "event: hitl:checkpoint\n" + RUN + "filter: {kind: approval}")

    assert "nothing to filter" in folder.error().message


def test_another_programs_hook_only_warns_whatever_it_holds(folder):
    folder.markdown("a.hook.md", "event: email:received\nagent: {role: nobody}\npriority: 3")

    assert folder.load().hooks == {}
    assert "ignores this hook" in folder.warning().message


@pytest.mark.parametrize(
    ("body", "advice"), [("{{decison}}", "`decision`?"), ("{{payload.title}}", "template: jinja")]
)
def test_a_placeholder_that_will_never_be_filled_warns(folder, body, advice):
    folder.markdown("a.hook.md", EVENT + RUN, body)

    assert advice in folder.warning().message


@pytest.mark.parametrize("secret", ["1:bot", f"me-{TOKEN}", WEBHOOK_SECRET])
def test_env_cannot_pass_on_a_secret_that_would_let_a_command_decide(folder, secret):
    folder.write(".env", f"T_ASKS={TOKEN}\nT_SECRET={secret}")
    folder.markdown("a.hook.md", EVENT + RUN + "env:\n  A: ${T_ASKS}\n  B: ${T_SECRET}")

    error = folder.error()

    assert error.key == "env.B"
    assert secret not in error.message


def test_a_filter_may_name_every_kind_of_request(folder):
    folder.markdown("a.hook.md", EVENT + RUN + f"filter: {{kind: [{', '.join(KINDS)}]}}")

    assert folder.load().hooks["a"].filter["kind"] == tuple(KINDS)


@pytest.mark.parametrize(
    ("event", "written", "advice"),
    [
        ("responded", "{rule: big-refunds}", "not one of the config's `rules`"),
        ("requested", "{rule: no-drops}", "denies at once"),
        ("responded", "{rule: no-drops, decision: approved}", "always `denied`"),
        ("responded", "{rule: refunds, route: small}", "its own `to`"),
        ("responded", "{rule: refunds, risk: [safe, moderate]}", "at least `dangerous`"),
        ("responded", "{route: deploys}", "not one of the config's `routes`"),
        ("responded", "{askedBy: ci}", "`key:ci`"),
        ("responded", "{askedBy: 'key:me'}", "not an asking key"),
        ("responded", "{respondedBy: ownr}", "Did you mean `owner`?"),
        ("responded", "{responder: persons}", "Did you mean `person`?"),
        ("requested", "{responder: person}", "no responder yet"),
        ("responded", "{kind: question, decision: approved}", "never approved"),
        ("result", "{kind: question}", "Only an approval gets a result"),
        ("result", "{decision: denied}", "Only approved work"),
    ],
)
def test_a_filter_that_can_never_match_warns_and_still_loads(folder, event, written, advice):
    folder.markdown("a.hook.md", f"event: hitl:{event}\n{RUN}filter: {written}")

    warning = folder.warning()

    assert "can never match" in warning.message and advice in warning.message
    assert warning.line == 4
    assert "a" in folder.load().hooks


def test_a_call_name_warns_on_exactly_the_kinds_that_take_no_call(folder):
    for name in KINDS:
        folder.markdown(f"{name}.hook.md", EVENT + RUN + f"filter: {{kind: {name}, call.name: x}}")

    warned = {problem.file.name.removesuffix(".hook.md") for problem in folder.load().problems}

    without = {name for name, kind in KINDS.items() if "call" not in kind.fields}
    assert warned == {*without, "admission"}  # the gateway words an admission itself


def test_a_filter_that_fits_its_rule_does_not_warn(folder):
    folder.markdown("a.hook.md", EVENT + RUN + "filter: {rule: no-drops, decision: denied}")
    folder.markdown("b.hook.md", EVENT + RUN + "filter: {rule: refunds, risk: [safe, restricted]}")
    folder.markdown("c.hook.md", EVENT + RUN + "filter: {route: small, askedBy: 'key:ci'}")

    assert folder.load().problems == ()
