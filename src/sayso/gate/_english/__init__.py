"""Reading a draft: sentences, words and clauses."""
