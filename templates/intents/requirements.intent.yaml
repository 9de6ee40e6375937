title: What must the result include?
schema:
  type: object
  properties:
    requirements:
      type: string
      title: Requirements
      description: What it has to contain or avoid, and its form or length.
      minLength: 1
      maxLength: 4000
  required: [requirements]
  additionalProperties: false
