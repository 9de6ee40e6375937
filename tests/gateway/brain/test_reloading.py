import asyncio
from contextlib import asynccontextmanager

from tests.support.waiting import until

HOOK = "event: hitl:responded\nrun: [cat]"


@asynccontextmanager
async def watching(deployment):
    task = asyncio.create_task(deployment.watch())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
    assert task.cancelled()


async def test_changes_apply_from_the_moment_of_loading(folder):
    folder.markdown("old.hook.md", HOOK)
    deployment = folder.load()
    folder.markdown("early.hook.md", HOOK)

    async with watching(deployment):
        await until(lambda: "early" in deployment.hooks)
        folder.markdown("new/late.hook.md", HOOK)
        (folder.brain / "old.hook.md").unlink()
        await until(lambda: set(deployment.hooks) == {"early", "new/late"})


async def test_a_brain_directory_may_appear_later_and_be_replaced(folder):
    deployment = folder.load()

    async with watching(deployment):
        await asyncio.sleep(0)
        folder.markdown("role-first.md", "")
        await until(lambda: "first" in deployment.brain.roles)

        folder.write("next/role-second.md", "")
        folder.brain.rename(folder.path / "previous")
        (folder.path / "next").rename(folder.brain)
        await until(lambda: set(deployment.brain.roles) == {"default", "second"})

        folder.markdown("role-third.md", "")
        await until(lambda: "third" in deployment.brain.roles)


def test_a_broken_file_keeps_its_last_good_version_while_others_change(folder, caplog):
    folder.markdown("role-a.md", "asking: {riskFloor: dangerous}")
    folder.markdown("a.hook.md", HOOK, "good")
    folder.write("brain/constitution/MANIFEST.yaml", "chief: {role: boss}")
    deployment = folder.load()

    folder.markdown("role-a.md", "asking: {riskFloor: nope}")
    folder.write("brain/a.hook.md", "")
    folder.write("brain/constitution/MANIFEST.yaml", "chief: {")
    folder.markdown("never-good.hook.md", "event: hitl:responded")
    deployment.reload()
    folder.markdown("b.hook.md", HOOK)
    deployment.reload()

    assert deployment.brain.roles["a"].asking.risk_floor == "dangerous"
    assert deployment.brain.manifest.chief_role == "boss"
    assert {name: hook.body for name, hook in deployment.hooks.items()} == {
        "a": "good",
        "b": "Body.",
    }
    assert caplog.text.count("role-a.md:2: error: asking.riskFloor") == 1


def test_mending_a_file_applies_it_and_clears_its_problem(folder):
    folder.markdown("role-a.md", "")
    deployment = folder.load()
    folder.markdown("role-a.md", "asking: {maxQuestions: few}")
    deployment.reload()
    assert [problem.key for problem in deployment.problems] == ["asking.maxQuestions"]

    folder.markdown("role-a.md", "asking: {maxQuestions: 2}")
    deployment.reload()

    assert (deployment.brain.roles["a"].asking.max_questions, deployment.problems) == (2, ())


def test_a_brain_directory_that_vanishes_drops_no_hook(folder):
    folder.markdown("a.hook.md", HOOK)
    deployment = folder.load()

    folder.brain.rename(folder.path / "elsewhere")
    deployment.reload()

    assert list(deployment.hooks) == ["a"]
    assert "no such folder" in deployment.problems[0].message
