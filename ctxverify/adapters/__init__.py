"""Convert foreign models to exact predictors, and repaired predictors back to models."""
