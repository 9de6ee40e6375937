"""The ways in. Each opens or answers requests through the flows."""
