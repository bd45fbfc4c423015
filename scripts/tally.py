"""Adds up the cases in meson's and pytest's logs, and prints one line."""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_program(result: str, output: str) -> Counter[str]:
    """A cmocka program counts as its cases, and any other program as one."""
    started, passed, skipped = (
        len(re.findall(rf"^\[ +{word} +\] \w+$", output, re.MULTILINE))
        for word in ("RUN", "OK", "SKIPPED")
    )
    if result == "SKIP":
        return Counter(skipped=1)
    if result == "OK":
        return Counter(passed=passed, skipped=started - passed) if started else Counter(passed=1)
    return Counter(passed=passed, skipped=skipped, failed=max(1, started - passed - skipped))


def count_meson(log: Path) -> Counter[str]:
    programs = map(json.loads, log.read_text().splitlines())
    return sum((count_program(each["result"], each["stdout"]) for each in programs), Counter())


def count_pytest(log: Path) -> Counter[str]:
    def outcome(case: ElementTree.Element) -> str:
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            return "failed"
        return "skipped" if "skipped" in tags else "passed"

    return Counter(map(outcome, ElementTree.parse(log).iter("testcase")))


if __name__ == "__main__":
    total = count_meson(Path(sys.argv[1])) + count_pytest(Path(sys.argv[2]))
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
