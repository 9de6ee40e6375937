"""Outside responders: webhooks that a route puts a request to."""
