"""Reports: how requests ended and how long they waited, by person, rule or key."""
