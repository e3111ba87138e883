"""Questions about a given predictor or context: certify, repair, forced labels and grading."""
