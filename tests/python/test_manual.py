"""The manual's Python runs as it is written."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "core/bindings/python/README.md"])
def test_the_snippets_run(page, in_new_process):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    script = "import os; os.chdir(sys.argv[1])\n" + "".join(blocks) + "print('ran')"
    assert in_new_process(script, ROOT).endswith("ran")
