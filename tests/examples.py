"""Running the examples of a Markdown page.

A comment on the line before a block steers it: `<!-- file: NAME -->` saves it, and
`<!-- needs: EXTRA -->` leaves it to that trainer's tests. In a `console` block, the output that
is shown must be printed, but for speeds.
"""

import re
from pathlib import Path

from typer.testing import CliRunner

import building_env.cli
import smartgrid_pz.cli.app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_BLOCK = re.compile(r"(?:<!-- (file|needs): (\S+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)
_COMMANDS = {"smartgrid-pz": smartgrid_pz.cli.app.app, "building-env": building_env.cli.app}


def run_page(page, extra=None):
    """Run a page's blocks in the current folder, and return how many ran."""
    namespace, ran = {"__name__": "example"}, 0
    for kind, value, language, text in _BLOCK.findall(page.read_text(encoding="utf-8")):
        if kind == "file":
            Path(value).write_text(text, encoding="utf-8")
        elif (value or None) == extra and language in ("python", "console"):
            ran += 1
            if language == "python":
                exec(compile(text, f"{page.name}, block {ran}", "exec"), namespace)
            else:
                for session in text.split("$ ")[1:]:
                    _run_command(*session.splitlines())
    return ran


def _run_command(line, *shown):
    program, _, arguments = line.partition(" ")
    result = CliRunner().invoke(_COMMANDS[program], arguments)
    assert result.exit_code == 0, result.output
    printed = " ".join(result.output.split())
    for row in shown:
        words = row.split()[: -1 if "±" in row else None]
        assert "─" in row or " ".join(words) in printed, f"{row!r} is not in:\n{result.output}"
