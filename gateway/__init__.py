"""The core of Sayso: rules, store, services, HTTP API, inbox and wiring."""
