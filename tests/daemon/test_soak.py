from tests.daemon.soak import MOST_GROWTH_MB, soak
from tests.daemon.support import on_linux


@on_linux
async def test_a_short_soak(tmp_path):
    warm, late = await soak(tmp_path, seed=1, edits=150)
    assert late - warm < MOST_GROWTH_MB
