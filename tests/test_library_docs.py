import doctest
import re
from pathlib import Path

from edgecount import two_sample
from edgecount.statistics.adaptive.parts import PARTS

DOCS = Path(__file__).parents[1] / "docs"


def test_the_library_examples_run(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (DOCS / "library.md").read_text(), re.DOTALL)
    exec(code)
    assert capsys.readouterr().out.startswith("The samples differ (p <= ")
    assert doctest.testmod(two_sample) == (0, 2)


def test_the_manual_gives_the_weights_of_the_adaptive_test():
    page = (DOCS / "choosing-a-test.md").read_text()
    cells = re.findall(r"^\| `.* \| `.*` \| ([\d., ]+) \|$", page, re.MULTILINE)
    assert [tuple(map(float, cell.split(","))) for cell in cells] == [p.weights for p in PARTS]
