"""No real Snowflake runs here, so its SQL is held to its documentation."""

import re
from itertools import pairwise

import pytest
import sqlglot
from sqlglot import TokenType, exp
from sqlglot.optimizer.scope import traverse_scope

from tests.metrics import drawn
from tests.snowflake.pages import FUNCTIONS, RESERVED
from tests.support import ROOT, engine_of
from winze_engine import Asked
from winze_engine.diagnostics import Invalid
from winze_engine.model.kinds import KINDS
from winze_engine.model.values.chains import Call, check_chain
from winze_engine.model.values.types import TIMESTAMP
from winze_engine.sql.asking.warehouse import Warehouse
from winze_engine.sql.checks import guard_query
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.lowering import QUALITY, tables_of
from winze_engine.sql.scalars.trials import try_chain
from winze_engine.sql.selfcheck.statement import selfcheck

SNOWFLAKE = DIALECTS["snowflake"]
TYPES = {"DECIMAL"}


class ByName(Warehouse):
    def spell(self, relation):
        return self.id(relation.name)


@pytest.fixture(scope="module")
def statements():
    """The selfcheck, the tables and checks of a model that has every key, and metric queries."""
    engine = engine_of((ROOT / "tests/engine/every_key.yaml").read_text())
    engine.load()
    context, found = ByName(engine.index, SNOWFLAKE), [selfcheck(SNOWFLAKE).sql]
    for key in [QUALITY, *((kind, name) for kind in KINDS for name in engine.index.names(kind))]:
        for table in (table for table in tables_of(key, context) if table.query):
            found += [table.query.sql, guard_query([*table.guards, *table.audits], context)]
    metrics = engine_of(drawn.MODEL)
    for question in drawn.questions_from("snowflake"):
        asked = Asked(question.metrics, tuple(question.by), question.where)
        found.append(metrics.query_sql(asked, "snowflake"))
    return found


def functions_in(sql):
    tokens = sqlglot.tokenize(sql, "snowflake")
    pairs = pairwise(tokens)
    calls = (a for a, b in pairs if b.token_type == TokenType.L_PAREN and b.start == a.end + 1)
    return {token.text for token in calls if re.match("[A-Za-z]", token.text)} - TYPES


def test_every_function_has_the_page_that_it_was_checked_against(statements):
    assert set().union(*map(functions_in, statements)) == FUNCTIONS.keys()


def test_no_pattern_has_what_posix_lacks(statements):
    patterns = {
        token.text
        for sql in statements
        for token in sqlglot.tokenize(sql, "snowflake")
        if token.token_type == TokenType.STRING and "(" in token.text
    }
    assert any("[0-9]" in text for text in patterns)
    beyond_posix = re.compile(r"(?<!\\)\(\?|(?<!\\)[*+][?+]|\\[Azx]")
    is_a_case = re.compile(" (of|matches) |REGEXP_")
    assert [p for p in patterns if beyond_posix.search(p) and not is_a_case.search(p)] == []


def test_no_time_has_a_type_that_the_session_chooses_after_sqlglot_has_rewritten_it(statements):
    """SQLMesh passes every statement through sqlglot."""
    again = sqlglot.parse_one(statements[0], dialect="snowflake").sql("snowflake", comments=False)
    assert not functions_in(again) & {"TO_TIMESTAMP", "TRY_TO_TIMESTAMP"}
    assert "AS TIMESTAMP)" not in again
    assert again.count("'AUTO'") == statements[0].count("'AUTO'") > 0


def test_a_subquery_is_correlated_only_by_equal_values_under_exists(statements):
    """Those are the ones that Snowflake is sure to take."""
    correlated = []
    for sql in statements[1:]:
        for scope in traverse_scope(sqlglot.parse_one(sql, dialect="snowflake")):
            outer = [c for c in scope.external_columns if c.table] if scope.is_subquery else []
            correlated += [(scope.expression.parent, column) for column in outer]
    assert correlated
    for parent, column in correlated:
        equality = column.find_ancestor(exp.EQ, exp.Select)
        assert isinstance(parent, exp.Exists) and isinstance(equality, exp.EQ), parent.sql()
        assert isinstance(equality.find_ancestor(exp.Or, exp.Select), exp.Select), parent.sql()


def test_a_name_in_lower_case_is_folded_and_any_other_is_exact():
    assert [SNOWFLAKE.identifier(word) for word in RESERVED] == [f'"{w.upper()}"' for w in RESERVED]
    assert [*map(SNOWFLAKE.identifier, ("id", "Id", "order no"))] == ["id", '"Id"', '"order no"']


def test_a_time_of_more_parts_than_a_replacement_can_name_is_refused():
    chain = check_chain((Call("parse_ts", ("%a, %d %b %Y %I:%M:%S.%f %p %z",)),), TIMESTAMP)
    with pytest.raises(Invalid, match="snowflake can refer to 9 groups"):
        try_chain(SNOWFLAKE, chain)
