"""Checks that a folder of lib/ includes only from itself and lower layers."""

import re
import sys
from pathlib import Path

LAYERS = {
    "base": 0,
    "exec": 1,
    "kernels": 1,
    "points": 2,
    "graph": 2,
    "eigen": 3,
    "mst": 3,
    "kmeans": 3,
    "dendrogram": 4,
    "spectral": 4,
    "mpi": -1,  # the public headers alone
}


def main():
    lib = Path(sys.argv[1])
    sources = sorted(lib.rglob("*.[ch]"))
    faults = []
    for source in sources:
        folder = source.relative_to(lib).parts[0]
        for header in re.findall(r'#include "(\w+)/', source.read_text()):
            if header != folder and LAYERS[header] >= LAYERS[folder]:
                faults.append(f"{source.relative_to(lib)} includes from {header}/")
    print(*faults, sep="\n")
    return 1 if faults or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
