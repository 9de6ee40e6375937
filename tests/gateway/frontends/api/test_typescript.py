"""A client that openapi-typescript makes from the document, with its defaults."""

import asyncio
import shutil

from tests.support.gateway import token_of
from tests.support.node import ROOT, modules_of, run
from tests.support.waiting import until

EXAMPLE = "examples/typescript"
# Compiled beside the example, and never run. A `@ts-expect-error` with no error is itself one.
MORE_CALLS = """
import createClient from "openapi-fetch";
import type { paths } from "./sayso.js";

const sayso = createClient<paths>();
const params = { path: { id: "hitl_1" } };

sayso.POST("/v1/requests", { body: { kind: "question", questions: [{ question: "Where?" }] } });
sayso.POST("/v1/requests/{id}/answer", { params, body: { actionId: "approve" } });
sayso.POST("/v1/requests/{id}/cancel", { params });
sayso.POST("/v1/agents", { body: { name: "helper" } });
sayso.POST("/v1/responses", { body: { model: "helper", input: "Hello." } });
sayso.POST("/v1/turn/ask", { body: { kind: "choice", prompt: "Where?", options: ["EU", "US"] } });
sayso.GET("/v1/grants", { params: { query: { limit: 5 } } });
const query = { status: ["pending", "expired"], stuck: true, limit: 5 };
const { data } = await sayso.GET("/v1/requests", { params: { query } });
const tags: string[] = data!.items[0].payload.tags;

// @ts-expect-error: an ask needs a body
sayso.POST("/v1/requests", {});
// @ts-expect-error: there is no such risk
sayso.POST("/v1/requests", { body: { kind: "approval", risk: "spicy" } });
// @ts-expect-error: a reply leaves this out when it has no value
const title: string | null = data!.items[0].payload.title;
"""


async def test_the_example_compiles_strictly_and_acts_only_on_a_claimed_yes(gateway, tmp_path):
    made = shutil.ignore_patterns("node_modules", "dist", "sayso.ts")
    folder = shutil.copytree(ROOT / EXAMPLE, tmp_path / "example", ignore=made)
    (folder / "node_modules").symlink_to(modules_of(EXAMPLE))
    (folder / "more.ts").write_text(MORE_CALLS)
    env = {"SAYSO_URL": gateway.url, "SAYSO_TOKEN": token_of("ci"), "HOME": str(tmp_path)}

    async def pending():
        return (await gateway.call("GET", "/v1/requests", status="pending")).json()["items"]

    async def deploy(action):
        running = asyncio.create_task(run("node", "dist/deploy.js", cwd=folder, **env))
        (row,) = await until(pending, "the example to ask")
        await gateway.answer(row, {"actionId": action})
        return await running, await gateway.read(row)

    built = await run("npm", "run", "build", cwd=folder, **env)
    assert built.code == 0, built.out + built.err

    ran, row = await deploy("approve")
    assert (ran.code, ran.out) == (0, "Approved by ada. Running ./deploy.sh v2\n"), ran.err
    assert row["claim"]["state"] == "claimed"
    ran, _ = await deploy("deny")
    assert (ran.code, ran.out, ran.err) == (1, "", "Not deploying: denied\n")
