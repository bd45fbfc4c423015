"""docs/python.md runs, and names everything that the package exports."""

import re

import clustr


def test_the_code_runs(root):
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL)
    variables = {}
    exec("\n".join(blocks), variables)
    assert variables["k"] == 3


def test_every_name_is_there(root):
    words = set(re.findall(r"\w+", (root / "docs/python.md").read_text()))
    assert set(clustr.__all__) - words == {"__version__"}
