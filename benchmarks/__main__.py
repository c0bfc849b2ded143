"""Run the standard benchmarks, or one section by name with its own arguments.

A section is a module in one of the folders, with a `main()`, which may read `sys.argv[1:]`.
"""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import describe_machine

STANDARD = (
    "graphs",
    "graphs_scale",
    "graphs_approximate",
    "permutations",
    "whole_tests",
    "reading",
    "explaining",
    "http",
    "power",
)
"""The sections that run when none is named. The others are long studies."""


def sections() -> dict[str, str]:
    """Each one's folder."""
    modules = sorted(Path(__file__).parent.glob("*/[a-z]*.py"))
    return {path.stem: path.parent.name for path in modules if "\ndef main(" in path.read_text()}


def run_section(name: str) -> None:
    if name not in sections():
        sys.exit(f"usage: python -m benchmarks [{' | '.join(sections())}] [ARGUMENTS]")
    print(f"\n## {name}\n\n{describe_machine()}", flush=True)
    import_module(f"benchmarks.{sections()[name]}.{name}").main()


def run_standard() -> None:
    """A process for each section, so that none inherits another's threads or memory."""
    command = [sys.executable, "-m", "benchmarks"]
    failed = [name for name in STANDARD if subprocess.run([*command, name]).returncode]
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run_section(sys.argv.pop(1))
    else:
        run_standard()
