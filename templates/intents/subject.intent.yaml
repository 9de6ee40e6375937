title: Who or what is this about?
schema:
  type: object
  properties:
    subject:
      type: string
      title: Subject
      description: A name, or enough to tell it from the others.
      minLength: 1
      maxLength: 200
  required: [subject]
  additionalProperties: false
