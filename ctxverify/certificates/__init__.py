"""One frozen class for each claim that the checker verifies."""
