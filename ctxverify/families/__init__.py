"""Everything that differs between families of tasks, in one module for each family."""
