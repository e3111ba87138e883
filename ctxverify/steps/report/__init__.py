"""The report of a run, as a terminal table, JSON and HTML."""
