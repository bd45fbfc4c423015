"""Fails if the library imports a function that prints, ends the process or changes its state.

Usage: imports.py LIBRARY
"""

import re
import subprocess
import sys

FORBIDDEN = re.compile(
    r"_*(v?[fd]?printf|f?puts|f?putc|putchar|f?write|perror|stdout|stderr|assert_fail"
    r"|exit|Exit|abort|raise|kill|signal|sigaction|setlocale|setenv|s?rand(om)?|atexit"
    r"|openblas_set_num_threads)(_chk)?"
)

command = ["nm", "--dynamic", "--undefined-only", "--portability", sys.argv[1]]
names = re.findall(r"(?m)^\w+", subprocess.check_output(command, text=True))
if "pthread_create" not in names or any(map(FORBIDDEN.fullmatch, names)):
    sys.exit(f"The library imports: {list(filter(FORBIDDEN.fullmatch, names)) or names}")
