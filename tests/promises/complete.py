"""Fails if a public call that takes a context is not in the table of calls.

Usage: complete.py CALLS.c HEADER_FOLDER
"""

import re
import sys
from pathlib import Path

headers = "".join(path.read_text() for path in Path(sys.argv[2]).glob("*.h"))
declared = set(re.findall(r"clustr_status\s+clustr_(\w+)\(\s*clustr_context \*", headers))
listed = set(re.findall(r"(?:COLLECTIVE|LOCAL)\((\w+), \.arguments", Path(sys.argv[1]).read_text()))
if not declared or declared != listed:
    sys.exit(f"The headers and the table differ in: {sorted(declared ^ listed)}")
