"""How large a model may be. One at these limits compiles in 3 GB of memory."""

MAX_FILE_BYTES = 16 << 20
MAX_MODEL_BYTES = 64 << 20
MAX_ENTITIES = 20_000
