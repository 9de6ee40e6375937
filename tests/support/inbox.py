"""Using the inbox over plain HTTP, as a browser with no script would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

import httpx
import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.features.login.service import new_login_link


@dataclass
class Element:
    tag: str
    attributes: dict[str, str]
    text: str = ""


@dataclass
class Page:
    response: httpx.Response
    elements: list[Element] = field(default_factory=list)

    @property
    def status(self):
        return self.response.status_code

    @property
    def text(self):
        """What the page says, with white space collapsed."""
        return " ".join(self.one("main").text.split())

    @property
    def titles(self):
        """Of the queue's rows."""
        return [link.text for link in self.all("a") if "data-row" in link.attributes]

    @property
    def buttons(self):
        labels = (" ".join(button.text.split()) for button in self.all("button"))
        return [label for label in labels if label]

    def all(self, tag, **attributes):
        wanted = {name.rstrip("_"): value for name, value in attributes.items()}.items()
        return [it for it in self.elements if it.tag == tag and wanted <= it.attributes.items()]

    def one(self, tag, **attributes):
        (element,) = self.all(tag, **attributes)
        return element

    def href(self, containing):
        return next(it.attributes["href"] for it in self.all("a") if containing in it.text)

    def opens(self, button):
        """The widget's page that this button leads to."""
        pressed = next(it for it in self.all("button") if button in it.text)
        return pressed.attributes["formaction"].removesuffix("/open")


class _Reader(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self._page, self._open = page, []

    def handle_starttag(self, tag, attributes):
        self._page.elements.append(Element(tag, dict(attributes)))
        self._open.append(self._page.elements[-1])

    def handle_endtag(self, tag):
        while self._open and self._open.pop().tag != tag:
            pass

    def handle_data(self, text):
        for element in self._open:
            element.text += text


class Visitor:
    """One browser's cookies, and the CSRF token of the last page that had one."""

    def __init__(self, gateway):
        self.http = httpx.AsyncClient(base_url=gateway.url, trust_env=False, follow_redirects=True)
        self.csrf = ""

    async def get(self, path="/", **params):
        return self._read(await self.http.get(path, params=params or None))

    async def post(self, path, headers=None, **fields):
        form = {"csrf": self.csrf, **fields}
        return self._read(await self.http.post(path, data=form, headers=headers))

    async def use(self, link):
        await self.get(link)
        return await self.post(link)

    async def open(self, row):
        return await self.get(f"/requests/{row['hitlId']}")

    async def act(self, row, verb, **fields):
        return await self.post(f"/requests/{row['hitlId']}/{verb}", **fields)

    def _read(self, response):
        page = Page(response)
        _Reader(page).feed(response.text)
        for hidden in page.all("input", name="csrf"):
            self.csrf = hidden.attributes["value"]
        return page


async def login_link(gateway, person="ada"):
    """What `sayso login` does, without the cost of a process."""
    async with assembled(LoadedConfig.load(gateway.config_path)) as components:
        return (await new_login_link(components.ctx, components.ctx.config.listed(person))).url


@pytest.fixture
async def visit():
    """Makes visitors: signed in as the person, or with None, signed out."""
    made = []

    async def make(gateway, person="ada"):
        made.append(visitor := Visitor(gateway))
        if person:
            assert (await visitor.use(await login_link(gateway, person))).status == 200
        return visitor

    yield make
    for visitor in made:
        await visitor.http.aclose()
