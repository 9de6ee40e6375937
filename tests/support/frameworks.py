"""The same small agent in each real framework, with a scripted model.

Each imports its framework only when it is made, since every test worker imports this file.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field


def on_a_thread(work):
    """The frameworks' blocking calls set up an event loop, which must not be the test's."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


@dataclass
class Shop:
    """`steps` has, for each turn of the model, the arguments of its calls of `refund`."""

    steps: list
    refunded: list = field(default_factory=list)
    told: list = field(default_factory=list)
    tries: int = 0
    says: str = ""  # along with its calls

    def tool(self):
        def refund(order: int, amount: float, reason: str = "") -> str:
            """Refund an order."""
            self.tries += 1
            if amount < 0:
                raise RuntimeError("the bank said no")
            self.refunded.append((order, amount))
            return "refunded"

        return refund

    def calls_after(self, told):
        """The model's next calls by id, given the results that it has been told."""
        self.told, made = told, 0
        for step in self.steps:
            if made == len(told):
                return {f"call_{made + number}": args for number, args in enumerate(step)}
            made += len(step)
        return {}


class LangChain(Shop):
    mode = "batched"

    def reviewer(self, **settings):
        from sayso.integrations.langgraph import Reviewer

        return Reviewer(**settings)

    def model(self):
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult

        shop = self

        class Model(BaseChatModel):
            _llm_type = property(lambda self: "scripted")

            def bind_tools(self, tools, **options):
                return self

            def _generate(self, messages, *args, **options):
                calls = shop.calls_after([it.text for it in messages if it.type == "tool"])
                made = [{"id": id_, "name": "refund", "args": it} for id_, it in calls.items()]
                message = AIMessage(shop.says, tool_calls=made)
                return ChatResult(generations=[ChatGeneration(message=message)])

        return Model()

    def agent(self, review=True, others=()):
        from langchain.agents import create_agent
        from langchain.agents.middleware import HumanInTheLoopMiddleware
        from langgraph.checkpoint.memory import InMemorySaver

        middleware = HumanInTheLoopMiddleware({"refund": review}, interrupt_mode=self.mode)
        return create_agent(
            self.model(),
            [self.tool()],
            middleware=[*others, middleware],
            checkpointer=InMemorySaver(),
        )

    @property
    def start(self):
        return {"messages": ["Refund."]}, {"configurable": {"thread_id": "1"}}

    def run(self, **settings):
        self.reviewer(**settings).invoke(self.agent(), *self.start)

    async def arun(self, **settings):
        await self.reviewer(**settings).ainvoke(self.agent(), *self.start, version="v2")

    async def pause(self):
        agent = self.agent()
        return agent, (await agent.ainvoke(*self.start))["__interrupt__"]

    async def resume(self, saved, **settings):
        agent, interrupts = saved
        await agent.ainvoke(await self.reviewer(**settings).adecide(interrupts), self.start[1])


class LangChainPerCall(LangChain):
    mode = "per_call"


class OpenAIAgents(Shop):
    def reviewer(self, **settings):
        from sayso.integrations.openai_agents import Reviewer

        return Reviewer(**settings)

    def agent(self):
        from agents import Agent, function_tool, set_trace_processors, set_tracing_disabled
        from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

        def respond(call):
            told = [it["output"] for it in call.input if it.get("type") == "function_call_output"]
            calls = self.calls_after(told).items()
            made = [function_call("refund", args, call_id=id_) for id_, args in calls]
            said = [assistant_message(self.says)] if self.says else []
            return [*said, *made] if made else [assistant_message("Done.")]

        set_trace_processors([])  # runs get their trace ids, and nothing is sent anywhere
        set_tracing_disabled(False)
        model = ScriptedModel([ModelStep.respond(respond)] * (len(self.steps) + 1))
        return Agent("shop", model=model, tools=[function_tool(self.tool(), needs_approval=True)])

    def run(self, **settings):
        on_a_thread(lambda: self.reviewer(**settings).run_sync(self.agent(), "Refund."))

    async def arun(self, **settings):
        await self.reviewer(**settings).run(self.agent(), "Refund.")

    async def pause(self):
        from agents import Runner

        return (await Runner.run(self.agent(), "Refund.")).to_state().to_string()

    async def resume(self, saved, **settings):
        from agents import RunState

        agent = self.agent()
        await self.reviewer(**settings).run(agent, await RunState.from_string(agent, saved))


class PydanticAI(Shop):
    def reviewer(self, **settings):
        from sayso.integrations.pydantic_ai import Reviewer

        return Reviewer(**settings)

    def agent(self, **options):
        from pydantic_ai import Agent, ModelResponse, TextPart, Tool, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        def respond(messages, info):
            parts = [part for message in messages for part in message.parts]
            told = [it.content for it in parts if it.part_kind in ("tool-return", "retry-prompt")]
            made = [ToolCallPart("refund", it, id_) for id_, it in self.calls_after(told).items()]
            said = [TextPart(self.says)] if self.says else []
            return ModelResponse([*said, *made] if made else [TextPart("Done.")])

        tool = Tool(self.tool(), requires_approval=True)
        return Agent(FunctionModel(respond), tools=[tool], **options)

    def run(self, **settings):
        on_a_thread(
            lambda: self.agent(capabilities=[self.reviewer(**settings)]).run_sync("Refund.")
        )

    async def arun(self, **settings):
        await self.agent(capabilities=[self.reviewer(**settings)]).run("Refund.")

    async def pause(self):
        from pydantic_ai import DeferredToolRequests

        result = await self.agent(output_type=[str, DeferredToolRequests]).run("Refund.")
        return result.output, result.all_messages_json()

    async def resume(self, saved, **settings):
        from pydantic_ai import ModelMessagesTypeAdapter

        requests, stored = saved
        messages = ModelMessagesTypeAdapter.validate_json(stored)
        reviewer = self.reviewer(**settings)
        results = await reviewer.decide(requests, messages)
        agent = self.agent(capabilities=[reviewer])
        await agent.run(message_history=messages, deferred_tool_results=results)
