"""What can be wrong with a schema, and with something typed."""


class SchemaError(ValueError):
    """The message goes on from the name of the field that holds the schema."""


class UnreadableError(ValueError):
    """The message asks the person again, and says what to write."""
