"""Times libclustr beside its peers, checks each result, and prints Markdown tables."""

import argparse
import os
import platform
import re
import signal
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from . import chart, tables
from .families import FAMILIES
from .harness import Contest, Rules
from .model import CAPPED, OURS, AbsentError, Case, Family, Outcome, Source
from .results import Results, Row

# Earlier times are of use only if these were the same.
COMPARABLE = ("processor", "threads", "seed", "size")

ISAS = ["best", "baseline", "neon", "avx2", "avx512"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    add = parser.add_argument
    add("families", nargs="*", metavar="FAMILY", help=f"or the start of one: {', '.join(FAMILIES)}")
    add("--input", default="", metavar="REGEX", help="only the inputs whose names match")
    add("--list", action="store_true", help="name the inputs, and stop")
    add("--data", type=Path, metavar="DIR", help="real data: points/NAME.npy, graphs/NAME.edges")
    add("--seed", type=int, default=0)
    add("--size", type=float, default=1, help="scales the rows of generated inputs")
    add("--threads", type=int, default=2)
    add("--isa", default="best", choices=ISAS)
    add("--also-isa", default="", choices=ISAS, help="time libclustr under this cap as well")
    add("--turns", type=int, default=5, help="for each contender, unless it is slow")
    add("--budget", type=float, default=1.5, metavar="SECONDS", help="after which turns end")
    add("--time-cap", type=float, default=120, metavar="SECONDS", help="for one job")
    add("--memory-cap", type=float, default=12, metavar="GIB", help="for one process")
    add("--ours-only", action="store_true", help="run no peers")
    add("--reuse", type=Path, metavar="JSON", help="run no peers, and compare with a saved run's")
    add("--cache", type=Path, metavar="DIR", help="keep generated inputs here")
    add("--show", type=Path, metavar="JSON", help="run nothing, and report on a saved run")
    add("--json", type=Path, metavar="FILE", help="save the run")
    add("--chart", type=Path, metavar="SVG")
    arguments = parser.parse_args()
    if not chosen_cases(arguments):
        parser.error("no input matches; see --list")
    if not 1 <= arguments.threads <= len(os.sched_getaffinity(0)):
        parser.error("--threads must be between 1 and the number of CPUs")
    return arguments


def chosen_cases(arguments: argparse.Namespace) -> list[tuple[Family, Case]]:
    return [
        (family, case)
        for family in FAMILIES.values()
        for case in family.cases
        if family.name.startswith(tuple(arguments.families) or "")
        and re.search(arguments.input, case.name)
    ]


def setting_of(arguments: argparse.Namespace) -> dict[str, Any]:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    wanted = re.findall(r"(?m)^[\w-]+", Path(__file__).with_name("requirements.txt").read_text())
    installed = {each.name.replace("_", "-"): each.version for each in metadata.distributions()}
    return {
        "processor": models[0] if models else platform.machine(),
        **{key: getattr(arguments, key) for key in ("threads", "isa", "also_isa", "seed", "size")},
        "peers": ", ".join(f"{name} {installed[name]}" for name in wanted if name in installed),
    }


def earlier_peers(path: Path, setting: dict[str, Any]) -> dict[tuple[str, str], dict[str, Outcome]]:
    earlier = Results.load(path)
    if any(earlier.setting[key] != setting[key] for key in COMPARABLE):
        sys.exit(f"{path} is from a run with another {' or '.join(COMPARABLE)}")
    return {
        (row.family, row.name): row.outcomes | {OURS: Outcome(), CAPPED: Outcome()}
        for row in earlier.rows
    }


def write_input(case: Case, source: Source, folder: Path) -> None:
    if not folder.exists():
        data, partial = case.make(source), folder.with_name(folder.name + ".partial")
        partial.mkdir(parents=True, exist_ok=True)
        for key, array in data.items():
            np.save(partial / f"{key}.npy", array)
        partial.rename(folder)


def run_case(
    family: Family, case: Case, arguments: argparse.Namespace, known: dict[str, Outcome]
) -> Row:
    source = Source(arguments.seed, arguments.size, arguments.data)
    memory_cap = int(arguments.memory_cap * 2**30)
    rules = Rules(
        arguments.threads,
        arguments.isa,
        arguments.also_isa,
        arguments.turns,
        arguments.budget,
        arguments.time_cap,
        memory_cap,
    )
    alone = family.has_peers and (arguments.ours_only or arguments.reuse)
    capped = arguments.also_isa and family.has_peers and family.cappable
    names = [OURS, CAPPED] if capped else [OURS]
    names += [] if alone else [*case.peers, *case.yardsticks]
    with tempfile.TemporaryDirectory() as scratch:
        label = re.sub(r"[^\w.]+", "-", f"{family.name} {case.name} {source.seed} {source.size}")
        folder = Path(arguments.cache or scratch, label)
        write_input(case, source, folder)
        outcomes = Contest(family, case, rules, known).run(names, folder)
    return Row(family.name, case.name, list(case.peers), outcomes)


def run(arguments: argparse.Namespace) -> Results:
    results = Results(setting_of(arguments), [])
    known = earlier_peers(arguments.reuse, results.setting) if arguments.reuse else {}
    # Workers inherit this, so it also binds the peers that have no setting for threads.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    for family, case in chosen_cases(arguments):
        try:
            row = run_case(family, case, arguments, known.get((family.name, case.name), {}))
        except AbsentError as absent:
            print(f"{family.name}, {case.name}: skipped, no {absent} under --data", file=sys.stderr)
            continue
        print(tables.progress_line(row), file=sys.stderr)
        results.rows.append(row)
        if arguments.json:
            results.save(arguments.json)
    return results


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        print(
            *(f"{family.name}: {case.name}" for family, case in chosen_cases(arguments)), sep="\n"
        )
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that paused workers are ended
    results = Results.load(arguments.show) if arguments.show else run(arguments)
    print(tables.markdown(results), end="")
    if arguments.chart:
        arguments.chart.write_text(chart.svg(results))
    return int(any(row.failed() for row in results.rows))


if __name__ == "__main__":
    sys.exit(main())
