"""Converts the NMEA-style sentences of Safecast's bGeigie counters to CSV."""

import re
from collections.abc import Iterable, Iterator

_COUNT_EXPOSURE = 5  # s; the counts per minute are a rolling sum of twelve of these counts
_SENTENCE_START = re.compile(r"\W?\$B[A-Z]{1,2}RDD,")
# After the device: time, counts per minute, count, total count, status, latitude as ddmm.mmmm,
# hemisphere, longitude as dddmm.mmmm, hemisphere, altitude, and A if the receiver has a fix.
_SENTENCE = re.compile(
    _SENTENCE_START.pattern + r"\w*,(?P<t>[^,]*),\d*,(?P<count>\d*),\d*,[AV],"
    r"(?P<lat>\d*)(?P<lat_minutes>\d\d\.\d+),(?P<ns>[NS]),"
    r"(?P<lon>\d*)(?P<lon_minutes>\d\d\.\d+),(?P<ew>[EW]),[^,]*,(?P<fix>[AV]),"
)


def is_geiger_sentence(line: str) -> bool:
    return bool(_SENTENCE_START.match(line))


def convert_geiger_sentences(lines: Iterable[str]) -> Iterator[str]:
    """Yield a header, and then a CSV line for each of `lines`."""
    yield "t,lat,lon,value,exposure\n"
    for line in lines:
        if match := _SENTENCE.match(line):
            lat = f"0{match['lat']} {match['lat_minutes']} {match['ns']}"
            lon = f"0{match['lon']} {match['lon_minutes']} {match['ew']}"
            position = f"{lat},{lon}" if match["fix"] == "A" else ","
            yield f"{match['t']},{position},{match['count']},{_COUNT_EXPOSURE}\n"
        elif is_geiger_sentence(line):
            yield ",corrupt sentence\n"
        else:  # a comment, or a sentence of another type
            yield "\n"
