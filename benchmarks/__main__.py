"""python -m benchmarks [NAME ...]: each benchmark named, or all. Run nothing else on the machine meanwhile."""

import os
import platform
import sys
from importlib import import_module, metadata

NAMES = [
    "lp",
    "shapes",
    "certify",
    "l1",
    "lin",
    "tasks",
    "real_valued",
    "networks",
    "prover",
    "batches",
    "outside",
    "bounds",
    "steps",
    "overview",
]

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"no benchmark is called {min(unknown)}; there are {', '.join(NAMES)}")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("numpy", "scipy", "highspy", "python-flint"))
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}")
    for name in sys.argv[1:] or NAMES:
        module = import_module(f"benchmarks.{name}")
        print(f"\n## {name}\n\n{(module.__doc__ or '').strip()}\n", flush=True)
        module.main()
