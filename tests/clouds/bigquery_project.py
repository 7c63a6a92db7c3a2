"""The statements of a BigQuery project, on the reference evaluator.

Google's analyzer checks each statement as it is written. The evaluator runs only queries, so the
rows that a statement leaves are then found by a query that means the same.
"""

import re

import sqlglot

from tests.bigquery import BigQuery, bare

_NAME = r"(?:`[^`]+`|\w+)(?:\.(?:`[^`]+`|\w+))*"
_COMMENTS = re.compile(r"(\s+|--[^\n]*|/\*.*?\*/)*", re.DOTALL)
_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|\w+|\S""", re.DOTALL)  # fmt: skip
_STATEMENTS = {
    "create": rf"CREATE (OR REPLACE )?(TABLE|VIEW) (IF NOT EXISTS )?({_NAME})(.*)",
    "insert": rf"INSERT INTO ({_NAME})\s(.*)",
    "merge": (
        rf"MERGE INTO ({_NAME}) AS (\w+)\s+USING (.*\) AS \w+)\s+ON (.*)WHEN MATCHED THEN DELETE\s+"
        r"WHEN NOT MATCHED AND (.*) THEN INSERT .*VALUES \((.*)\)"
    ),
    "drop": rf"DROP (?:TABLE|VIEW) (?:IF EXISTS )?({_NAME})",
}


class BigQueryProject(BigQuery):
    def __init__(self):
        super().__init__()
        self.views = {}
        self.statements = []

    def execute(self, sql):
        """The names of the columns, and the rows."""
        sql = sql[_COMMENTS.match(sql).end() :].rstrip("; \n")
        self.statements.append(sql)
        for verb, pattern in _STATEMENTS.items():
            if found := re.fullmatch(pattern.replace(" ", r"\s+"), sql, re.DOTALL | re.IGNORECASE):
                self._refresh_views(sql)
                self.analyze(sql)
                getattr(self, f"_{verb}")(*found.groups())
                return [], []
        if sql.upper().startswith("CREATE SCHEMA"):
            return [], []
        self._refresh_views(sql)
        return self.query(sql)

    def listing(self):
        """By `schema.name`, whether it is a `TABLE` or a `VIEW`."""
        return {name: "VIEW" if name in self.views else "TABLE" for name in self.tables}

    def _refresh_views(self, sql):
        text = sql.replace("`", "").lower()
        for name, select in self.views.items():
            if re.search(rf"(from|join)\s+(project\.)?{re.escape(name)}\b", text):
                self._refresh_views(select)
                self.store(name, select)

    def _create(self, replaces, kind, may_exist, name, rest):
        name = bare(name)
        if name in self.tables and may_exist:
            return
        if name in self.tables and not (replaces and self.listing()[name] == kind.upper()):
            raise RuntimeError(f"Already Exists: {name}")
        select = _after_as(rest) or _no_rows(rest)
        self.store(name, select)
        if kind.upper() == "VIEW":
            self.views[name] = select

    def _insert(self, name, select):
        self.store(name, f"SELECT * FROM {name} UNION ALL ({select}\n)")

    def _merge(self, name, alias, source, matches, inserts, values):
        target = f"{name} AS {alias}"
        self.store(
            name,
            f"SELECT * FROM {target} WHERE NOT EXISTS (SELECT 1 FROM {source} WHERE {matches}) "
            f"UNION ALL SELECT {values} FROM {source} "
            f"WHERE {inserts} AND NOT EXISTS (SELECT 1 FROM {target} WHERE {matches})",
        )

    def _drop(self, name):
        self.tables.pop(bare(name), None)
        self.views.pop(bare(name), None)


def _after_as(text):
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0 and token[0].upper() == "AS":
            return text[token.end() :]
    return None


def _no_rows(definition):
    columns = sqlglot.parse_one(f"CREATE TABLE t {definition}", "bigquery").this.expressions
    nulls = (f"CAST(NULL AS {c.kind.sql('bigquery')}) AS `{c.name}`" for c in columns)
    return f"SELECT {', '.join(nulls)} LIMIT 0"
