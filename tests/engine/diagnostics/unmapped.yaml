spec_version: 1
entities:
  draft: {grain: g, key: [id], fields: {id: {type: int}}}  # warning: unmapped-entity
