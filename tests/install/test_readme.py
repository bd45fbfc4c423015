"""The README's program and commands work as they are written."""

import re
import shlex
import sys
from xml.etree import ElementTree

from .shell import ROOT

README = (ROOT / "README.md").read_text()


def line_starting(words):
    (line,) = re.findall(rf"(?m)^{re.escape(words)}.*", README)
    return line


def test_the_program(user, tmp_path):
    (program,) = re.findall(r"```c\n(.*?)```", README, re.DOTALL)
    (tmp_path / "first.c").write_text(program)
    clusters = re.findall(r"cluster (\d)", user(line_starting("cc first.c")))
    assert "".join(clusters) in ("00011", "11100")


def test_the_command(prefix, user, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    user(f"PATH='{prefix}/bin' {line_starting('clustr linkage')}")
    assert len((tmp_path / "labels.csv").read_text().splitlines()) == 1 + 150
    assert ElementTree.parse(tmp_path / "tree.svg").getroot().tag.endswith("svg")


def test_the_python_line(user):
    """test_pip.py covers the half that installs."""
    arguments = line_starting("pip install . && python").partition("python")[2]
    output = user(f"PYTHONPATH='{ROOT}/bindings/python' {shlex.quote(sys.executable)}{arguments}")
    assert re.findall(r"\d", output) == list("01122323")
