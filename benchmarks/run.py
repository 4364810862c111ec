"""Print the benchmark tables in Markdown. docs/performance.md gives the method."""

import argparse
import os
import platform
from importlib import import_module
from importlib.metadata import version

from harness import HEADINGS, SUMMARY, compare, print_table, summarise

# Each of these modules has a `cases()` that yields `harness.Case`s.
COMPARISONS = ["regression", "classification", "markov", "untuned"]
GROUPS = [*COMPARISONS, "scaling"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
    groups = parser.parse_args().groups or GROUPS
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"no group named {', '.join(sorted(unknown))}; choose from {GROUPS}")
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    threads = os.environ.get("OPENBLAS_NUM_THREADS", "default")
    print(f"{platform.machine()}, {os.cpu_count()} cores, {threads} BLAS threads; {packages}.")
    for group in groups:
        module = import_module(group)
        if group in COMPARISONS:
            rows = print_table(group.capitalize(), HEADINGS, map(compare, module.cases()))
            print_table(f"{group.capitalize()}, in summary", SUMMARY, summarise(rows))
        else:
            print_table(group.capitalize(), module.HEADINGS, module.rows())


if __name__ == "__main__":
    main()
