"""What differs between harness versions, told apart by ability and never by number."""

from dataclasses import dataclass

from dsh_conformance.errors import NoVerdict
from dsh_fixtures.logs import FORMATS

DISABLED = "SESSION_QUERY_SEARCH_DISABLED"
SEARCHES = ("searchSessions", "searchEvents")
# The methods of sessionQuery that open one session's log.
SESSION_READS = ("observeSession", "filterEvents", "readSession", "listEvents", "readSurface")
# The methods of sessionPersistence, over all versions. Each version has some of each kind.
STORE_LISTINGS = ("list", "listSnapshots")
STORE_READS = ("open", "inspect", "borrowSession", "readFrom", "readRaw")
STORE_WRITES = ("create", "append")
OTHER_READS = ("listSessions", "filterSessions", "readTitle", "readTitleSnapshots", "readEvent")
WATCHED = {
    "sessionQuery": (*SEARCHES, *SESSION_READS, *OTHER_READS),
    "sessionPersistence": (*STORE_LISTINGS, *STORE_READS, *STORE_WRITES),
}


@dataclass(frozen=True)
class Dialect:
    log_format: int
    has_handles: bool

    def __post_init__(self) -> None:
        if self.log_format not in FORMATS:
            known = ", ".join(map(str, FORMATS))
            raise NoVerdict(f"this harness writes log format {self.log_format}; the gate can seed formats {known}")

    @property
    def stores_live_sessions(self) -> bool:
        """Where there are write handles, only a session that holds one is stored."""
        return not self.has_handles
