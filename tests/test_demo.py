import re
import subprocess
import sys

import pytest

from tests.support import EXAMPLES


@pytest.mark.slow
def test_the_demo_builds_its_rows_and_is_stopped_by_a_collision(tmp_path):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "demo.py", tmp_path], text=True)
    before, after = printed.split("The run stopped")
    assert "Best boss" in before
    assert "order_line_source_collision" in after
    assert "nights_coercible" in after
    # After the second day, from winze's tables and by hand.
    assert len(re.findall(r"eu_orders .* 3 .* 129.50 .* 80.00", after)) == 2
    assert re.search(r"AC-9 .* NULL .* none", after)


@pytest.mark.system
def test_the_same_wiring_around_splink_links_febrl(tmp_path):
    for shared in ("steps.yaml", "serving.yaml"):
        wirings = {(EXAMPLES / name / shared).read_text() for name in ("identity", "febrl")}
        assert len(wirings) == 1
    printed = subprocess.check_output([sys.executable, EXAMPLES / "febrl.py", tmp_path], text=True)
    assert float(re.search(r"F1 (\S+)", printed)[1]) >= 0.98
