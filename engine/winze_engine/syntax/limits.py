"""How large a model may be. A usual one at these limits compiles in 2 GB of memory."""

MAX_FILE_BYTES = 16 << 20
MAX_MODEL_BYTES = 64 << 20
MAX_ENTITIES = 20_000
