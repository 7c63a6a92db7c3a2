manifest_version: 1
ref: tidy_code
version: 1
kind: sql_macro
determinism: pure
runtime_lock: none
accepts: {code: string}
body: UPPER(TRIM(:code))
