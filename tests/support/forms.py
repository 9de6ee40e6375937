"""One form with a field of every type, and what filling it in should give."""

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
