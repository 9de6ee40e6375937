"""Every call of the SDK, each written once as a plan (see `sayso.plans`)."""
