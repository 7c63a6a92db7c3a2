import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from winze_protocol.canonical import canonical_json
from winze_protocol.framing import BadFrame, FrameReader, frame


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.binary()), st.integers(1, 40))
def test_bodies_survive_any_splitting_of_the_stream(bodies, size):
    stream, reader, found = b"".join(map(frame, bodies)), FrameReader(), []
    for start in range(0, len(stream), size):
        reader.feed(stream[start : start + size])
        found += iter(reader.next_body, None)
    assert found == bodies


def test_other_headers_and_any_case_are_accepted():
    reader = FrameReader()
    reader.feed(b"Content-Type: application/vscode-jsonrpc\r\ncontent-length:2\r\n\r\n{}")
    assert reader.next_body() == b"{}"


@pytest.mark.parametrize(
    "data",
    [
        b'{"jsonrpc": "2.0"}\n',
        b"Content-Type: x\r\n\r\n",
        b"Content-Length: -1\r\n\r\n",
        b"Content-Length: ten\r\n\r\n",
        b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n",
        b"Content-Length: 101\r\n\r\n",
        b"x" * 5000,
    ],
    ids=lambda data: data[:30],
)
def test_a_bad_header_is_refused_without_waiting_for_a_body(data):
    reader = FrameReader(limit=100)
    reader.feed(data)
    with pytest.raises(BadFrame):
        reader.next_body()


def test_canonical_json_is_sorted_compact_utf8():
    assert canonical_json({"b": [1, None], "a": "é\n"}) == '{"a":"é\\n","b":[1,null]}'.encode()


def test_a_lone_surrogate_is_still_json():
    assert json.loads(canonical_json("a\udcff").decode()) == "a\udcff"
