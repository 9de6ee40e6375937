# The gateway adds the field `sources`, from what is available, and falls back on all of them.
title: Which sources should I use?
schema:
  type: object
  properties:
    details:
      type: string
      title: Details
      description: Anything that would narrow the search.
      maxLength: 2000
  additionalProperties: false
