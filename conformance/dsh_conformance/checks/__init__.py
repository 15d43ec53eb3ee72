"""One pytest check for each clause, one module for each area. The clauses themselves are in contract/clauses."""

import pytest


def clause(clause_id: str) -> pytest.MarkDecorator:
    return pytest.mark.clause(clause_id)
