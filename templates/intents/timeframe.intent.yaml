title: Which period should this cover?
schema:
  type: object
  properties:
    timeframe:
      type: string
      title: Timeframe
      description: Such as “last quarter” or “since 1 March”.
      minLength: 1
      maxLength: 200
  required: [timeframe]
  additionalProperties: false
