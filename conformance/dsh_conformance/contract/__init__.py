"""What is promised: the clauses, the shapes of answers, and the oracle."""
