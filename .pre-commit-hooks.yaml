- id: garim-check
  name: garim check
  description: Fail when code calls a model round the gate, or forges a Masked.
  entry: garim check
  language: python
  types: [python]
  require_serial: true
