"""A tool, as the model is offered it."""

from typing import Any

from pydantic import BaseModel

from dsh_fixtures.values import Json


class Tool(BaseModel, defer_build=True):
    """A plain `tools.register` checks nothing, so the description and the parameters may be anything."""

    name: str
    description: Any = None
    parameters: Any = None
    row: str | None = None  # The row that registered it.

    @property
    def arguments(self) -> dict[str, Json]:
        """The schema of each argument, also where the shorthand of `defineTool` was registered as it is."""
        listed = self.parameters.get("properties", self.parameters) if isinstance(self.parameters, dict) else None
        items = listed.items() if isinstance(listed, dict) else ()
        return {name: schema for name, schema in items if isinstance(schema, dict)}

    @property
    def required(self) -> list[str]:
        listed = self.parameters.get("required") if isinstance(self.parameters, dict) else None
        names = listed if isinstance(listed, list) else []
        return [name for name, schema in self.arguments.items() if name in names or schema.get("required") is True]
