"""The seeded fault test: people ask and answer while everything around the gateway breaks.

`plan` draws the requests and the faults from the seed, `stories` and `calls` play the requests,
`troubles` makes the faults, and `audit` then holds the gateway to all that it acknowledged.
"""
