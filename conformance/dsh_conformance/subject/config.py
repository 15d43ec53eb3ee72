"""dsh-conform.toml."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, ValidationError, model_validator

from dsh_conformance.files import TomlTable, read_toml
from dsh_conformance.modes import ContractName, Matching, Mode, Profile, Scope
from dsh_conformance.options import CONFIG_NAME
from dsh_conformance.subject.cases import Case

PLACEHOLDER = re.compile(r"\{([\w-]+)\.(host|port)\}")
FREE_TABLES = ("options", "env")
SLIDING_KEYS = ("contracts", "open_at", "profile", "pass_env", "settle_seconds", "index_key")


class Row(TomlTable):
    """The loader row for a bare module: a package whose own patch inserts none."""

    id: str = "subject"
    """The row's id."""
    name: str | None = None
    """What the loader imports. Default: the package."""
    provides: Literal["sessionQuery", "sessionPersistence"] | None = None
    """The stock service that the module replaces. Leave it out for a tool plugin."""


class AnyTool(TomlTable):
    """A search tool of any name, judged on its rendered text."""

    name: str | None = None
    """The tool's name. Default: the one that brings back a planted word."""
    query_argument: str | None = None
    """The argument that takes the text to find. Default: taken from the tool's schema."""
    limit_argument: str | None = None
    """The argument that bounds the number of hits, or "" for none. Default: taken from the tool's schema."""
    scope: Scope | None = None
    """Which sessions it searches. Default: `all` or `workspace`, as observed."""
    matching: Matching = "words"
    """What it finds beside whole words: parts of words, words in any order, or whatever ranks best."""
    arguments: dict[str, JsonValue] = {}
    """Fixed arguments for every call."""


class ReadTool(TomlTable):
    """A tool that opens a session which the search tool has found."""

    name: str
    """The tool's name."""
    id_argument: str | None = None
    """The argument that takes the session's id. Default: taken from the tool's schema."""
    arguments: dict[str, JsonValue] = {}
    """Fixed arguments for every call."""


class Server(TomlTable):
    """A server that the subject needs. `{NAME.host}` and `{NAME.port}` in `env` and `options` stand for it."""

    image: str | None = None
    """The container image to start."""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """The port inside the container."""
    environment: dict[str, str] = {}
    """The container's environment."""
    command: list[str] | None = None
    """Replaces the image's command."""
    ready_log: str | None = None
    """Text that the container logs when it is ready. The port must answer in any case."""
    address: Annotated[str, Field(pattern=r"^.+:\d{1,5}$")] | None = None
    """`host:port` of a running server, used instead of a container. The gate writes sessions to it."""

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        if not self.address and not (self.image and self.port):
            raise ValueError("give image and port, or address")
        return self


class Config(TomlTable):
    """How dsh-conform mounts and checks one subject. Every key is optional."""

    version: Literal[1] = 1
    """The format of this file."""
    contracts: list[ContractName] = []
    """The contracts that the subject must be under. One that no longer applies is a failure."""
    open_at: Annotated[list[Mode], Field(min_length=1)] | None = None
    """The openAt modes that the subject claims. Default: the one that its patch sets, else all three."""
    profile: Profile = "small"
    """The least profile on which to check. A subject that needs more services to start is moved to the next."""
    options: dict[str, JsonValue] = {}
    """The subject's own config, laid over that of its rows."""
    env: dict[str, str] = {}
    """Environment variables for the harness."""
    pass_env: list[str] = []
    """Variables of the caller that the harness and npm get. Their values are masked in reports."""
    settle_seconds: Annotated[float, Field(ge=0, le=60)] = 0
    """The longest that a subject which indexes in the background may take to show a change. It is a deadline."""
    index_key: str = "path"
    """The key of a backend's config that holds its index path. The gate points it into the throwaway home."""
    row: Row | None = None
    any_tool: AnyTool | None = None
    read_tool: ReadTool | None = None
    servers: dict[str, Server] = {}
    case: list[Case] = []

    @model_validator(mode="before")
    @classmethod
    def _no_key_slid_into_a_table(cls, file: Any) -> Any:
        tables = file.items() if isinstance(file, dict) else ()
        for message in cls._slid_keys({name: table for name, table in tables if name not in FREE_TABLES}, file):
            raise ValueError(message)
        return file

    @property
    def doubts(self) -> list[str]:
        """These are no errors: the subject may have a setting of the same name."""
        slid = self._slid_keys({name: getattr(self, name) for name in FREE_TABLES}, self.model_fields_set)
        return [f"{message} As it is, only the subject gets it." for message in slid]

    @classmethod
    def _slid_keys(cls, tables: Mapping[str, Any], set_keys: Collection[str]) -> Iterator[str]:
        """In TOML a key that is added at the end belongs to the last table."""
        for name, table in tables.items():
            last = table[-1] if isinstance(table, list) and table else table
            for key, value in last.items() if isinstance(last, dict) else ():
                is_own = name == "case" and key in Case.model_fields
                if key in SLIDING_KEYS and key not in set_keys and not is_own and cls._takes(key, value):
                    yield f"{key} is a key of the gate, but stands under [{name}]. Move it above the first table."

    @classmethod
    def _takes(cls, key: str, value: object) -> bool:
        try:
            return bool(cls.model_validate({key: value}))
        except ValidationError:
            return False

    @model_validator(mode="after")
    def _cases_have_their_own_names(self) -> Self:
        for name, count in Counter(case.name for case in self.case).items():
            if count > 1:
                raise ValueError(f"{count} cases have the name {name!r}")
        return self

    @model_validator(mode="after")
    def _placeholders_name_servers(self) -> Self:
        for name, _ in PLACEHOLDER.findall(repr([self.env, self.options])):
            if name not in self.servers:
                raise ValueError(f"a placeholder names the server {name!r}, but there is no [servers.{name}]")
        return self


def load_config(explicit: Path | None, folder: Path | None) -> Config:
    if explicit:
        return read_toml(explicit, Config)
    if folder and (folder / CONFIG_NAME).exists():
        return read_toml(folder / CONFIG_NAME, Config)
    return Config()


def with_addresses(value: Any, ports: Mapping[str, int]) -> Any:
    """Fills in the placeholders of servers that listen on loopback. A port that stands alone becomes a number."""
    if isinstance(value, dict):
        return {key: with_addresses(item, ports) for key, item in value.items()}
    if isinstance(value, list):
        return [with_addresses(item, ports) for item in value]
    if not isinstance(value, str):
        return value
    if (alone := PLACEHOLDER.fullmatch(value)) and alone[2] == "port":
        return ports[alone[1]]
    return PLACEHOLDER.sub(lambda found: "127.0.0.1" if found[2] == "host" else str(ports[found[1]]), value)
