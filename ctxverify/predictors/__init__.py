"""Analysis of predictors that does not depend on where they came from."""
