"""`check`, the comparing of an answer with what it expects, and the reading of hidden tests."""
