"""One form with a field of every type, and what filling it in should give."""

from dataclasses import dataclass

TRIP = {
    "type": "object",
    "required": ["city", "budget", "starts", "cabin", "insured"],
    "additionalProperties": False,
    "properties": {
        "city": {"type": "string", "description": "Where the meeting is."},
        "budget": {"type": "number", "title": "Budget (EUR)", "minimum": 100},
        "starts": {"type": "string", "format": "date"},
        "cabin": {"$ref": "#/$defs/Cabin"},
        "insured": {"type": "boolean"},
        "extras": {"type": "array", "items": {"enum": ["hotel", "car", "visa"]}},
        "nights": {"type": "integer", "default": 2},
        "remarks": {"anyOf": [{"type": "string", "maxLength": 2000}, {"type": "null"}]},
    },
    "$defs": {
        "Cabin": {
            "oneOf": [{"const": "Y", "title": "Economy"}, {"const": "J", "title": "Business"}]
        }
    },
}
TRIP_DATA = {
    "city": "Oslo",
    "budget": 1200.5,
    "starts": "2027-04-03",
    "cabin": "J",
    "insured": True,
    "extras": ["hotel", "visa"],
    "nights": 2,
}
REFUND = {
    "values": {"order": 1187, "amount": 120, "rate": 1.125, "reason": "Late\r\ndelivery "},
    "schema": {
        "type": "object",
        "required": ["order", "amount"],
        "properties": {
            "order": {"type": "integer", "readOnly": True},
            "amount": {"type": "number", "maximum": 500},
            "rate": {"type": "number"},
            "reason": {"type": "string"},
        },
    },
}
CORRECTED = {**REFUND["values"], "amount": 95.5}
NESTED = {
    "type": "object",
    "required": ["hosts"],
    "properties": {
        "hosts": {
            "type": "array",
            "items": {"type": "object", "properties": {"port": {"type": "integer", "default": 80}}},
        }
    },
}


def schema_with(**properties):
    return {"type": "object", "properties": properties}


async def ask_form(gateway, schema=TRIP, title="Plan the trip", by="ci", **fields):
    body = {"kind": "input", "title": title, "responseSchema": schema, **fields}
    return await gateway.open(body, by)


async def ask_refund(gateway, **fields):
    return await gateway.approval("Refund order 1187?", **{"editable": REFUND, **fields})


@dataclass
class Filler:
    """One person filling in a form on a Telegram card."""

    telegram: object
    card: object
    by: str

    async def types(self, text, then):
        self._pause()
        await self.telegram.reply(self.card, text, by=self.by)
        await self.telegram.shows(self.card, then)

    async def presses(self, label, then):
        self._pause()
        await self.telegram.press(self.telegram.now(self.card), label, by=self.by)
        await self.telegram.shows(self.card, then)

    async def is_refused(self, text, because):
        self._pause()
        await self.telegram.reply(self.card, text, by=self.by)
        await self.telegram.told(self.by, because)

    def _pause(self):
        """People are slower than a flood limit."""
        self.telegram.sim.clock.advance(5)
