"""Compare two figures in PDF by what they draw. Their bytes also depend on the versions of ReportLab and zlib."""

import re
import zlib
from base64 import a85decode

_LARGEST_STREAM = 10_000_000
_STREAM = re.compile(rb"/Filter \[ (/ASCII85Decode )?/FlateDecode \] /Length (\d{1,8})( /Length1 \d+)?\n>>\nstream\n")
# None of these can hold a `<`, so no object can be hidden in them.
_OF_THE_LIBRARY = re.compile(
    rb"(?<=\A%PDF-1\.\d\n)%[^<\r\n]*"
    rb"|/(?:Creator|Producer) \((?:[^<()\\]|\\[()])*\)"
    rb"|\d{10} 00000 n "
    rb"|/ID \n\[<[0-9a-f]{32}><[0-9a-f]{32}>\]\n%[^<\r\n]*"
    rb"|startxref\n\d+"
)


def drawn_alike(stored: bytes, fresh: bytes) -> bool:
    try:
        return _parts(stored, len(fresh)) == _parts(fresh, len(fresh))
    except (ValueError, zlib.error):
        return False


def _parts(pdf: bytes, expected_size: int) -> list[bytes]:
    """The text between the streams, without what names the library or counts bytes, and each stream unpacked."""
    if len(pdf) > 4 * expected_size:
        raise ValueError("it is too large")
    parts, at = [], 0
    while stream := _STREAM.search(pdf, at):
        parts.append(_OF_THE_LIBRARY.sub(b"", pdf[at : stream.start()]) + (stream[3] or b""))
        at, unpacker = stream.end() + int(stream[2]), zlib.decompressobj()
        packed = pdf[stream.end() : at]
        parts.append(unpacker.decompress(a85decode(packed, adobe=True) if stream[1] else packed, _LARGEST_STREAM))
        if not unpacker.eof or unpacker.unused_data or sum(map(len, parts)) > _LARGEST_STREAM:
            raise ValueError("a stream holds more than it should")
    return [*parts, _OF_THE_LIBRARY.sub(b"", pdf[at:])]
