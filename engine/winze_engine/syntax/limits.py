"""How large a model may be."""

MAX_FILE_BYTES = 16 << 20
MAX_MODEL_BYTES = 64 << 20
MAX_ENTITIES = 20_000
