"""What a subject is, as one boot has shown. The plan of a run is made from this."""

from pydantic import BaseModel

from dsh_conformance.contract.contracts import Role
from dsh_conformance.contract.surface import Surface
from dsh_conformance.modes import ContractName, Mode, Profile


class Survey(BaseModel, defer_build=True):
    profile: Profile = "small"
    open_at: Mode | None = None  # The mode in which the subject was surveyed.
    is_wired: bool = True  # It is active, has its tools, and answers as the services that it replaces.
    roles: list[Role] = []
    tools: list[str] = []  # All that the subject registers.
    late_by: float = 0  # How long after the loader had settled the last tool came.
    tried: list[str] = []  # How each search for a search tool went, where none was found.
    own_session_tool: Surface | None = None  # Among those tried, one that finds its caller's session only.
    query_row: str | None = None  # The subject's row that answers as sessionQuery.
    store_row: str | None = None  # And as sessionPersistence.
    needs_own_store: bool = False  # Its other roles see no session in the stock store.

    @property
    def is_checkable(self) -> bool:
        return self.is_wired and bool(self.roles)

    @property
    def contracts(self) -> list[ContractName]:
        return [role.contract for role in self.roles]

    @property
    def surfaces(self) -> list[Surface]:
        return [role.surface for role in self.roles if role.surface]

    @property
    def promised_tools(self) -> list[str]:
        return list(dict.fromkeys(tool for role in self.roles for tool in role.tools))
