import asyncio
from contextlib import asynccontextmanager

from tests.support.waiting import until

HOOK = "event: hitl:responded\nrun: [cat]"


@asynccontextmanager
async def watching(loaded):
    task = asyncio.create_task(loaded.watch())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
    assert task.cancelled()


async def test_changes_apply_from_the_moment_of_loading(folder):
    folder.markdown("old.hook.md", HOOK)
    loaded = folder.load()
    folder.markdown("early.hook.md", HOOK)

    async with watching(loaded):
        await until(lambda: "early" in loaded.hooks)
        folder.markdown("new/late.hook.md", HOOK)
        (folder.brain / "old.hook.md").unlink()
        await until(lambda: set(loaded.hooks) == {"early", "new/late"})


async def test_a_brain_directory_may_appear_later_and_be_replaced(folder):
    loaded = folder.load()

    async with watching(loaded):
        await asyncio.sleep(0)
        folder.markdown("role-first.md", "")
        await until(lambda: "first" in loaded.brain.roles)

        folder.write("next/role-second.md", "")
        folder.brain.rename(folder.path / "previous")
        (folder.path / "next").rename(folder.brain)
        await until(lambda: set(loaded.brain.roles) == {"default", "second"})

        folder.markdown("role-third.md", "")
        await until(lambda: "third" in loaded.brain.roles)


def test_a_broken_file_keeps_its_last_good_version_while_others_change(folder, caplog):
    folder.markdown("role-a.md", "asking: {riskFloor: dangerous}")
    folder.markdown("a.hook.md", HOOK, "good")
    folder.write("brain/constitution/MANIFEST.yaml", "chief: {role: boss}")
    loaded = folder.load()

    folder.markdown("role-a.md", "asking: {riskFloor: nope}")
    folder.write("brain/a.hook.md", "")
    folder.write("brain/constitution/MANIFEST.yaml", "chief: {")
    folder.markdown("never-good.hook.md", "event: hitl:responded")
    loaded.reload()
    folder.markdown("b.hook.md", HOOK)
    loaded.reload()

    assert loaded.brain.roles["a"].asking.risk_floor == "dangerous"
    assert loaded.brain.manifest.chief_role == "boss"
    assert {name: hook.body for name, hook in loaded.hooks.items()} == {
        "a": "good",
        "b": "Body.",
    }
    assert caplog.text.count("role-a.md:2: error: asking.riskFloor") == 1


def test_mending_a_file_applies_it_and_clears_its_problem(folder):
    folder.markdown("role-a.md", "")
    loaded = folder.load()
    folder.markdown("role-a.md", "asking: {maxQuestions: few}")
    loaded.reload()
    assert [problem.key for problem in loaded.problems] == ["asking.maxQuestions"]

    folder.markdown("role-a.md", "asking: {maxQuestions: 2}")
    loaded.reload()

    assert (loaded.brain.roles["a"].asking.max_questions, loaded.problems) == (2, ())


def test_a_brain_directory_that_vanishes_drops_no_hook(folder):
    folder.markdown("a.hook.md", HOOK)
    loaded = folder.load()

    folder.brain.rename(folder.path / "elsewhere")
    loaded.reload()

    assert list(loaded.hooks) == ["a"]
    assert "no such folder" in loaded.problems[0].message
