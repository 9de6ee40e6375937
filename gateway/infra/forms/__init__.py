"""Forms. This is the only code that reads JSON Schema: every surface draws the model made here."""
