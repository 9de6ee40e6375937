"""A saved config reaches the replicas one by one."""

from tests.support.replicas import start_all
from tests.support.teams import add_finance, has_step, set_finance, steps
from tests.support.waiting import until


async def test_a_replica_that_is_behind_undoes_nothing_and_none_repeats(telegram, new_replicas):
    chat, replicas = telegram, new_replicas(telegram, count=2)
    for replica in replicas:
        add_finance(replica, "cleo", "dan")
    behind, ahead = await start_all(replicas)
    row = await behind.approval("Refund 900?")
    cleos = await chat.card("Refund 900?", chat.dm("cleo"))

    set_finance(ahead, "bob")
    await ahead.reload()
    await chat.shows(cleos, "no longer among those")
    bobs = await chat.card("Refund 900?", chat.dm("bob"))
    await chat.card("is stuck", chat.hitl_chat)

    await behind.stop()
    await behind.start()
    late = await behind.approval("Refund 700?")
    set_finance(behind, "bob")
    await behind.reload()

    await has_step(ahead, late, "out_of_reach")
    await chat.card("Refund 700?", chat.dm("bob"))
    await until(lambda: not any(it.buttons for it in chat.messages(chat.dm("cleo"))))
    assert len(chat.messages(chat.dm("bob"))) == 2
    assert len([it for it in chat.messages(chat.dm("cleo")) if "Refund 900?" in it.text]) == 1
    assert chat.now(bobs).buttons
    assert "within_reach" not in await steps(ahead, row)
    assert len([it for it in chat.messages(chat.hitl_chat) if row["hitlId"] in it.text]) == 1
