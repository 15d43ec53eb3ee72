"""The tools' numeric arguments: each range and default, stated once."""

from typing import NamedTuple

from .steps import Json, ToolError


class Bounded(NamedTuple):
    name: str
    meaning: str
    highest: int
    fallback: int
    config_key: str = ""

    def default(self, config: Json) -> int:
        value = config.get(self.config_key, self.fallback)
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise ToolError(f"config {self.config_key} must be a number, not {value!r}")
        return self._clamp(value)

    def of(self, arguments: Json, config: Json) -> int:
        value = arguments.get(self.name)
        return self.default(config) if value is None else self._clamp(value)

    def parameter(self, config: Json) -> Json:
        description = f"{self.meaning}, 1-{self.highest} (default {self.default(config)})."
        return {self.name: {"type": "number", "description": description}}

    def _clamp(self, value: float) -> int:
        return int(min(max(value, 1), self.highest))


SEARCH_LIMIT = Bounded("limit", "Most sessions to return", 50, 10, "maxResults")
MAX_SCAN = Bounded("maxScan", "Most sessions that one call scans, newest first", 500, 200, "maxScan")
LIST_LIMIT = Bounded("limit", "Most sessions to return", 100, 20)
MAX_EVENTS = Bounded("maxEvents", "Most events to return", 200, 50)
TEXT_LIMIT = Bounded("limit", "Most sessions to return", 100, 20, "maxResults")
