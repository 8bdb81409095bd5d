"""Runs the manual's Python examples. A comment after a `print` is what it must print."""

import contextlib
import io
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def check_examples(page, only=None):
    """Runs a page's examples in order, or `only` those of its opening and of one section."""
    opening, *sections = re.split(r"^## ", (ROOT / page).read_text(), flags=re.MULTILINE)
    if only:
        (section,) = (section for section in sections if section.startswith(only + "\n"))
        sections = [section]
    text = opening + "".join(sections)
    code = "".join(re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    with contextlib.chdir(ROOT), contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(code, page, "exec"), {})  # noqa: S102
    expected = re.findall(r"^print\(.*\)  # (.*)", code, re.MULTILINE)
    assert printed.getvalue().splitlines() == expected, printed.getvalue()
