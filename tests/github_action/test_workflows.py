"""The manual's workflows run, and actionlint accepts them and the action."""

import shutil
import subprocess
import tomllib
import zipfile
from copy import deepcopy
from importlib.metadata import distribution

import pytest
from ruamel.yaml import YAML

from tests.support.github import ACTION, ROOT, SHA
from tests.support.installing import needed_by
from tests.support.manual import blocks_in, prose_of
from tests.support.programs import missing

PAGE = ROOT / "docs" / "how-to" / "github-actions.md"
SHORTEST, WITH_A_PLAN = (
    YAML(typ="safe").load(block.code.replace("YOUR-ORG/sayso@COMMIT", "./"))
    for block in blocks_in(PAGE)
    if block.mark
)
DEPLOY = """
printf %s "$SAYSO_RECEIPT" | sayso verify --keys keys.json --operation "deploy $1" \\
  --audience production --attachment plan.txt --approver ada
"""


def pack_wheels(folder):
    """What an index would supply to build and run the client, from the tests' own environment."""
    project = tomllib.loads((ROOT / "client" / "pyproject.toml").read_text())
    folder.mkdir()
    for name in needed_by(project["project"]["dependencies"] + project["build-system"]["requires"]):
        installed = distribution(name)
        wheel = folder / f"{name.replace('-', '_')}-{installed.version}-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            for file in installed.files:
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    archive.write(file.locate(), file)
    return str(folder)


async def test_five_lines_install_the_client_from_the_checkout_and_gate_a_job(job, tmp_path):
    job.installs = True
    job.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": pack_wheels(tmp_path / "wheels")}
    for module in ("venv", "pip"):
        (job.workspace / f"{module}.py").write_text("raise SystemExit('from the workspace')")

    row = await job.start([*SHORTEST, {"run": "touch deployed"}]).request(patience=100)
    assert not (job.workspace / "deployed").exists()
    await job.gateway.approve(row)

    assert await job.ended() == 0, job.log
    assert (job.workspace / "deployed").exists()
    (origin,) = job.temp.glob("sayso.*/lib/*/site-packages/sayso_client-*/direct_url.json")
    assert (ROOT / "client").as_uri() in origin.read_text()


@pytest.mark.parametrize(("deploy", "ok"), [(DEPLOY, True), ("exit 1", False)], ids=["ok", "fails"])
async def test_a_deploy_gets_the_receipt_and_its_result_is_reported(job, gateway, deploy, ok):
    keys = await gateway.http.get("/.well-known/jwks.json")
    (job.workspace / "keys.json").write_text(keys.text)
    for name, script in (("plan.sh", "echo 3 to add"), ("deploy.sh", deploy)):
        (job.workspace / name).write_text(f"#!/bin/sh\n{script}")
        (job.workspace / name).chmod(0o755)

    row = await job.start(WITH_A_PLAN).request()
    await gateway.approve(row)

    assert (await job.ended() == 0) == ok, job.log
    assert row["payload"]["operation"] == f"deploy {SHA}"
    assert (await gateway.read(row))["result"]["ok"] == ok


def test_the_page_names_every_input_and_output():
    names = [*ACTION["inputs"], *ACTION["outputs"]]
    assert [name for name in names if f"`{name}`" not in prose_of(PAGE)] == []


@pytest.fixture
def actionlint(tmp_path):
    """Its complaints about a job with these steps, in a repository that has the action."""
    if not shutil.which("actionlint"):
        missing("actionlint", "actionlint", "conda-forge: micromamba install")
    if not shutil.which("shellcheck"):  # Without it, actionlint passes over scripts in silence.
        missing("shellcheck", "shellcheck")
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github" / "workflows").mkdir(parents=True)

    def complaints(steps, on="push", action=ACTION):
        workflow = {"on": on, "jobs": {"deploy": {"runs-on": "ubuntu-latest", "steps": steps}}}
        YAML().dump(workflow, tmp_path / ".github" / "workflows" / "deploy.yml")
        YAML().dump(action, tmp_path / "action.yml")
        ran = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
        assert bool(ran.returncode) == bool(ran.stdout), ran.stderr
        return ran.stdout

    return complaints


def as_a_workflow(action):
    """actionlint reads an action's metadata, but checks steps only if they are a workflow's."""
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    outputs = {name.replace("-", "_"): it["value"] for name, it in action["outputs"].items()}
    steps = [*action["runs"]["steps"], {"run": "env", "env": outputs}]
    return {"steps": steps, "on": {"workflow_call": {"inputs": inputs}}}


def test_actionlint_accepts_the_action_and_the_manuals_workflows(actionlint):
    assert actionlint(SHORTEST + WITH_A_PLAN) == ""
    assert actionlint(**as_a_workflow(ACTION)) == ""


def test_actionlint_would_notice_a_mistake_in_any_of_them(actionlint):
    broken = deepcopy(ACTION)
    del broken["description"], broken["inputs"]["attach"], broken["outputs"]["receipt"]
    broken["runs"]["steps"][0]["run"] = "rm $RUNNER_TEMP"

    in_the_workflow = actionlint(WITH_A_PLAN, action=broken)
    in_the_steps = actionlint(**as_a_workflow(broken))

    assert "description is required" in in_the_workflow
    assert 'input "attach" is not defined' in in_the_workflow
    assert 'property "receipt" is not defined' in in_the_workflow
    assert 'property "attach" is not defined' in in_the_steps
    assert "SC2086" in in_the_steps
