"""Functions that several dialects share. A dialect still names each one that it takes."""


def chr_of(character: str) -> str:
    return f"CHR({ord(character)})"


def try_bigint(sql: str) -> str:
    return f"TRY_CAST({sql} AS BIGINT)"


def try_decimal(sql: str, precision: str, scale: str) -> str:
    return f"TRY_CAST({sql} AS DECIMAL({precision}, {scale}))"
