"""The way in which a clause is broken, as a short name that is the same in every run and on every machine."""

import hashlib
import re
from collections.abc import Callable

from dsh_conformance.contract.expect import Violation
from dsh_conformance.contract.signs import SIGN

# Times, durations, ports and sizes. A digit after a letter is part of a name, such as `s003`.
NUMBER = re.compile(r"(?<![A-Za-z\d])\d+(?:[.,:]\d+)*")
SMALL_NUMBERS = re.compile(r"[\[\], ]*(?:(?:\d{1,3}|true|false|null)\b[\[\], ]*)+")
# The harness stamps what is added to a live session with the time of the run.
CALENDAR = re.compile(
    r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\b|\dT\d+"
)
GENERATED_DATA = re.compile(r'".*"|\bs?\d+\b|\b(?:first|second)\b')


def steady(text: str) -> str:
    """Without what differs between runs of one subject. A count that stands alone is kept."""
    if SMALL_NUMBERS.fullmatch(text):
        return text
    return NUMBER.sub("#", CALENDAR.sub("#", SIGN.sub("#", text)))


def way_of(violation: Violation, clean: Callable[[str], str], is_generated: bool) -> str:
    """`clean` takes out secrets and the run's folder. Generated examples differ by seed, so they count for nothing."""
    if is_generated:
        parts = [GENERATED_DATA.sub("", violation.what)]
    else:
        parts = [clean(violation.what), steady(clean(violation.expected)), steady(clean(violation.gist))]
    return hashlib.sha256(ascii([SIGN.sub("#", part) for part in parts]).encode()).hexdigest()[:8]
