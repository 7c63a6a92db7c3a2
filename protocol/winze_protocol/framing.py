"""`Content-Length` framing, as in the Language Server Protocol. No I/O."""

MAX_REQUEST_BYTES = 64 * 1024 * 1024
MAX_HEADER_BYTES = 4096
_END_OF_HEADER = b"\r\n\r\n"


class BadFrame(Exception):
    """The stream is not a sequence of frames, so the start of the next message is unknown."""


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class FrameReader:
    """Turns a stream, fed in pieces of any size, back into message bodies."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._buffer = bytearray()
        self._length: int | None = None

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next_body(self) -> bytes | None:
        """The next whole message, or None until more has been fed."""
        if self._length is None:
            self._length = self._take_header()
        if self._length is None or len(self._buffer) < self._length:
            return None
        body = bytes(self._buffer[: self._length])
        del self._buffer[: self._length]
        self._length = None
        return body

    def _take_header(self) -> int | None:
        if self._buffer.startswith((b"{", b"[")):
            raise BadFrame("a message must follow a `Content-Length` header")
        end = self._buffer.find(_END_OF_HEADER, 0, MAX_HEADER_BYTES)
        if end < 0:
            if len(self._buffer) >= MAX_HEADER_BYTES:
                raise BadFrame(f"the header does not end within {MAX_HEADER_BYTES} bytes")
            return None
        length = _content_length(bytes(self._buffer[:end]))
        if self._limit is not None and length > self._limit:
            raise BadFrame(f"the message has {length} bytes, and the limit is {self._limit}")
        del self._buffer[: end + len(_END_OF_HEADER)]
        return length


def _content_length(header: bytes) -> int:
    fields = (line.partition(b":") for line in header.split(b"\r\n"))
    lengths = [value.strip() for name, _, value in fields if name.lower() == b"content-length"]
    if len(lengths) != 1 or not lengths[0].isdigit():
        raise BadFrame("the header needs one `Content-Length`, a whole number of bytes")
    return int(lengths[0])
