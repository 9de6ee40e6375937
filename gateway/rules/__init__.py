"""The rules: pure functions of facts and `now`."""
