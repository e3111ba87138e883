"""The step tool: matches the theorems, proof steps and equations of a LaTeX paper with the tests that check them.

`latex` reads a paper into the `model`. `plugin` records what pytest runs, `status` and `lock` turn that into a status
for each unit, and `report` renders the result.
"""
