"""The demo's page and its web server, which keeps running while the demo restarts its gateway."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from importlib.resources import files
from pathlib import PurePath
from typing import Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, Field, ValidationError

from gateway.app.demo.askers import is_open
from gateway.app.demo.rooms import BOT, CAST, FILES, OWNER, STRANGER, WORDS, MoveError, Player
from gateway.app.demo.sandbox import LOOPBACK, open_sandbox
from gateway.app.demo.story import APPROVE, STEPS, Story
from gateway.app.server import listen, serving
from gateway.features.login.service import log_in, new_login_link
from gateway.frontends.inbox.site import Cookie, Cookies
from gateway.model.errors import StartupError
from gateway.model.settings import Server

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FROM_THE_INBOX = ("base.css", "logo.svg", "merge.js", "idiomorph.esm.js")
_SIGNED_IN_FOR = timedelta(hours=12)
_KEEP_OUT = "Open the demo by the whole link that `sayso demo` printed."

_MOST_TYPED = 1000

_PAGES = Environment(
    loader=PackageLoader("templates", "demo"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_PAGES.globals.update(
    APPROVE=APPROVE,
    BOT=BOT,
    CAST=CAST,
    MOST_TYPED=_MOST_TYPED,
    OWNER=OWNER,
    STEPS=STEPS,
    WORDS=WORDS,
    is_open=is_open,
)


_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Move(BaseModel):
    """What one of the page's forms sends."""

    do: Literal["step", "press", "reply", "submit", "dismiss", "deploy", "ask", "restart"]
    player: str
    step: str = ""
    room: Literal["telegram", "slack"] = "slack"
    post: str = ""
    data: str = Field("", max_length=64)
    text: str = Field("", max_length=_MOST_TYPED)


class Demo:
    """The story that the page shows, and the moves that visitors make in it."""

    story: Story

    def __init__(self) -> None:
        self.generation = 0  # how often it has started
        self.lock = asyncio.Lock()  # held to read or move, so nobody sees half a restart
        self._sandbox = AsyncExitStack()

    async def start(self) -> None:
        """Start a new gateway and new chats, and send the first card."""
        await self._sandbox.aclose()
        self.story = Story(await self._sandbox.enter_async_context(open_sandbox()))
        self.generation += 1
        await self.story.advance(STEPS[0])

    async def close(self) -> None:
        async with self.lock:
            await self._sandbox.aclose()

    async def make(self, move: Move) -> None:
        sandbox, player = self.story.sandbox, _player_named(move.player)
        room = sandbox.room(move.room)
        match move.do:
            case "step":
                await self._play_next_step(move.step)
            case "press":
                await room.press(player, move.post, move.data)
            case "reply":
                room.reply(player, move.post, _typed(move))
            case "submit":
                await sandbox.slack.submit_dialog(player, _typed(move))
            case "dismiss":
                sandbox.slack.close_dialog(player)
            case "deploy":
                await sandbox.askers.ask_to_deploy(with_files=True)
            case "ask":
                await sandbox.askers.ask_as_sub_agent()
            case "restart":
                await self.start()
        await self.story.look()

    async def _play_next_step(self, name: str) -> None:
        """A second click, or another tab, may name a step that is over."""
        await self.story.look()
        step = self.story.next_step
        if step and step.name == name:
            await self.story.advance(step)


@asynccontextmanager
async def serve_demo(port: int = 0) -> AsyncIterator[str]:
    """Run the demo, and yield its page's address."""
    try:
        listener = listen(Server(host=LOOPBACK, port=port))
    except StartupError:
        raise StartupError(
            f"Port {port} is in use, or not allowed. Leave out --port to get a free one."
        ) from None
    async with AsyncExitStack() as stack:
        stack.enter_context(listener)
        demo, guard = Demo(), _Guard(f"{LOOPBACK}:{listener.getsockname()[1]}")
        stack.push_async_callback(demo.close)
        await demo.start()
        await stack.enter_async_context(serving(_app(demo, guard), listener))
        yield guard.url


def draw(template: str, demo: Demo, player: Player) -> str:
    story, step = demo.story, demo.story.next_step
    needs_recovery = step is not None and story.recovery_for(step) is not None
    # The guide points at one thing at a time: first whom to be, then where to act.
    cue = step if step and step.player and not needs_recovery else None
    return _PAGES.get_template(template).render(
        generation=demo.generation,
        sandbox=story.sandbox,
        happened=story.happened,
        next_step=step,
        needs_recovery=needs_recovery,
        player=player,
        cued_player=cue.player if cue and cue.player != player else None,
        cued_room=cue.room if cue and cue.player == player else None,
        cued_words=cue.card if cue else "",
    )


class _Guard:
    """Every address starts with a secret. Knowing it is still not enough for another site."""

    def __init__(self, host: str) -> None:
        self._host = host
        self.root = f"/{secrets.token_urlsafe(12)}/"
        self.url = f"http://{host}{self.root}"

    def allows(self, request: Request) -> bool:
        path: str = request.scope["path"]
        knows_secret = hmac.compare_digest(path[: len(self.root)].encode(), self.root.encode())
        if not knows_secret or request.headers.get("host") != self._host:
            return False
        if request.method != "GET":
            return request.headers.get("origin") == f"http://{self._host}"
        # The link to the page itself may be clicked anywhere, as in a terminal inside a browser.
        is_ours = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        return is_ours or path == self.root


def _app(demo: Demo, guard: _Guard) -> FastAPI:
    routes, app = _Routes(demo), FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guarded(
        request: Request, serve: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        try:
            is_ours = guard.allows(request)
            response = await serve(request) if is_ours else PlainTextResponse(_KEEP_OUT, 403)
        except MoveError as error:
            response = PlainTextResponse(str(error), 409)
        response.headers.update(_HEADERS)
        return response

    app.add_route(guard.root, routes.page)
    app.add_route(guard.root + "scene", routes.scene)
    app.add_route(guard.root + "moves", routes.move, ["POST"])
    app.add_route(guard.root + "inbox", routes.inbox)
    app.add_route(guard.root + "files/{room}/{post}", routes.file)
    app.add_route(guard.root + "static/{name}", routes.static)
    return app


class _Routes:
    def __init__(self, demo: Demo) -> None:
        self._demo = demo
        inbox = files("templates").joinpath("inbox", "static")
        found = [*map(inbox.joinpath, _FROM_THE_INBOX), *FILES.joinpath("static").iterdir()]
        self._files = {file.name: file for file in found}

    async def page(self, request: Request) -> Response:
        return await self._render("page.html", request)

    async def scene(self, request: Request) -> Response:
        return await self._render("scene.html", request)

    async def move(self, request: Request) -> Response:
        try:
            move = Move.model_validate_json(await request.body())
        except ValidationError:
            return PlainTextResponse("The demo does not know that move. Reload the page.", 422)
        async with self._demo.lock:
            await self._demo.make(move)
        return Response(status_code=204)

    async def inbox(self, request: Request) -> Response:
        """Browsers share cookies among a host's ports, so we can set the inbox's own."""
        async with self._demo.lock:
            ctx = self._demo.story.sandbox.ctx
            url = ctx.config.server.url
            link = await new_login_link(ctx, ctx.config.primary_owner)
            session = await log_in(ctx, link.url.rpartition("/")[2])
        response = RedirectResponse(url, 303)
        Cookies(url, ctx.secret_key).set(response, Cookie.SESSION, session.token, _SIGNED_IN_FOR)
        return response

    async def file(self, request: Request) -> Response:
        """A browser draws an image whatever its type is said to be, and saves anything else."""
        room, post = request.path_params["room"], request.path_params["post"]
        async with self._demo.lock:
            rooms = {it.name: it for it in self._demo.story.sandbox.rooms}
            file = rooms[room].file_of(post) if room in rooms else None
        if file is None:
            return PlainTextResponse("There is no such file.", 404)
        return Response(file.content, media_type="application/octet-stream")

    async def static(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in self._files:
            return PlainTextResponse("There is no such file.", 404)
        media_type = _MEDIA_TYPES.get(PurePath(name).suffix)
        return Response(self._files[name].read_bytes(), media_type=media_type)

    async def _render(self, template: str, request: Request) -> Response:
        player = _player_named(request.query_params.get("as", STRANGER.name))
        async with self._demo.lock:
            await self._demo.story.look()
            return HTMLResponse(draw(template, self._demo, player))


def _player_named(name: str) -> Player:
    for player in CAST:
        if player.name == name:
            return player
    raise MoveError("There is no such person in the demo. Reload the page.")


def _typed(move: Move) -> str:
    if not move.text.strip():
        raise MoveError("Type something first.")
    return move.text
