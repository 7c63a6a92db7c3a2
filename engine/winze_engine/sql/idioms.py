"""The dialects, under the name by which `Context.idioms` finds them."""

from winze_engine.sql.dialect import DIALECTS

IDIOMS = DIALECTS
