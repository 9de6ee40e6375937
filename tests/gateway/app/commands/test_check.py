import json
import shutil

from tests.support.manual import ROOT
from tests.support.processes import lines_of
from tests.support.waiting import until


async def test_check_prints_every_mistake_and_exits_with_1(new_gateway):
    gateway = new_gateway()
    gateway.config_path.write_text("timezon: UTC\n")
    hook = gateway.write("a.hook.md", "---\nevent: hitl:responded\nagent: {role: nobody}\n---\n")

    plain, as_json = await gateway.cli("check"), await gateway.cli("check", "--json")

    assert (plain.code, as_json.code) == (1, 1)
    assert plain.out.splitlines() == [
        f"{gateway.config_path}:1: error: timezon: This key is unknown. Did you mean `timezone`?",
        f"{hook}:3: error: agent.role: 'nobody' is not a role. Use one of `default`.",
        "Found 2 errors.",
    ]
    last = json.loads(as_json.out)["problems"][-1]
    assert (last["file"], last["line"], last["key"]) == (str(hook), 3, "agent.role")


async def test_the_shipped_config_and_brain_pass_with_no_variable_set(new_gateway, tmp_path):
    # A copy, because a developer's own .env may lie beside the original.
    config = shutil.copy(ROOT / "config.yaml", tmp_path)
    shutil.copytree(ROOT / "brain", tmp_path / "brain")

    ran = await new_gateway().cli("check", "--config", config, by=None)

    assert ran.code == 0
    assert "tg (telegram, off: no token), sl (slack, off: no token)" in ran.out
    assert ran.out.endswith("Found no problems.\n")


async def test_the_shipped_hook_logs_each_decision(new_gateway):
    gateway = new_gateway()
    brain = gateway.folder / "brain"
    shutil.copytree(ROOT / "brain/hooks", brain / "hooks")
    await gateway.start()

    row = await gateway.approval()
    await gateway.approve(row)

    logged = await until(lambda: lines_of(brain / "decisions.log"))
    assert logged == [f"{row['hitlId']}: the approval from key:ci was approved."]
