"""The exact probability that a predictor misclassifies a query, against a known task."""
