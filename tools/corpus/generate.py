"""Writes the corpus's kernels and inputs. Needs Triton 3.6 and NumPy, but no GPU."""

import argparse
from fnmatch import fnmatch
from pathlib import Path

import atomics
import dots
import memory
import mma_reduce
import numerics
import scans
import var_mean
from cases import write

FAMILIES = {
    "var_mean": [var_mean.cases],
    "mma-reduce": [mma_reduce.cases],
    "language": [atomics.cases, dots.cases, memory.cases, numerics.cases, scans.cases],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder to write into")
    parser.add_argument("--only", default="*", help="a pattern such as 'language/atomic_*'")
    options = parser.parse_args()
    for family, sources in FAMILIES.items():
        for case in (case for source in sources for case in source()):
            name = f"{family}/{case.name}"
            if fnmatch(name, options.only) and not write(case, options.corpus / name):
                print(f"{options.corpus / name} needs recording")


if __name__ == "__main__":
    main()
