"""Runs the manual's Python examples. A comment after a `print` is what it must print."""

import contextlib
import io
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def check_examples(page):
    code = "".join(
        re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    )
    with contextlib.chdir(ROOT), contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(code, page, "exec"), {})  # noqa: S102
    expected = re.findall(r"^print\(.*\)  # (.*)", code, re.MULTILINE)
    assert printed.getvalue().splitlines() == expected, printed.getvalue()
