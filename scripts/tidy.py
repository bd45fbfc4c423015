"""Runs clang-tidy on each source of a build once, and on each kernel once a precision.

Usage: tidy.py BUILD [SOURCE_OR_FOLDER...]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Entry = dict[str, str]

# The analyser follows a third as many paths as by default, which takes minutes off a run.
ANALYSER = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=75000"]
TIDY = ["clang-tidy-14", "--quiet", *(f"--extra-arg={each}" for each in ANALYSER)]


def source_of(entry: Entry) -> Path:
    return Path(entry["directory"], entry["file"]).resolve()


def distinct_entries(build: Path, roots: list[Path]) -> list[Entry]:
    """Of the builds of one kernel, the last is kept: that for the widest instruction set."""
    entries = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = source_of(entry)
        if source.suffix == ".c" and any(map(source.is_relative_to, roots)):
            precision = tuple(re.findall(r"KERNEL_BITS=\d+", entry["command"]))
            entries[source, precision] = entry
    return list(entries.values())


def is_clean(entry: Entry) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        command = [*TIDY, "-p", folder, str(source_of(entry))]
        tidy = subprocess.run(command, capture_output=True, text=True, check=False)
    if tidy.returncode != 0:
        print(tidy.stdout or tidy.stderr, flush=True)
    return tidy.returncode == 0


if __name__ == "__main__":
    roots = [Path(name).resolve() for name in sys.argv[2:] or ["."]]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(is_clean, distinct_entries(Path(sys.argv[1]), roots)))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} sources are clean")
    sys.exit(0 if clean and all(clean) else 1)
