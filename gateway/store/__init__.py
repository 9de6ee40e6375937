"""All SQL. A transaction is one synchronous function, handed whole to a thread."""
