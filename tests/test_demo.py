import re
import subprocess
import sys

from tests.support import EXAMPLES


def test_the_demo_builds_its_rows_and_is_stopped_by_a_collision(tmp_path):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "demo.py", tmp_path], text=True)
    before, after = printed.split("The run stopped")
    assert "Best boss" in before
    assert "order_line_source_collision" in after
    assert "nights_coercible" in after
    assert re.search(r"AC-9 .* NULL .* none", after)
