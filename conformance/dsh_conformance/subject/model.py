"""A subject that is ready to mount."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field

from dsh_conformance.modes import MODES, Mode
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.manifest import INSTALL_SCRIPTS, Manifest
from dsh_conformance.subject.patch import QUERY_ROW, STOCK_ROW_OF, config_of, inserted_rows
from dsh_fixtures.values import Json

STOCK = "stock"


class Subject(BaseModel):
    manifest: Manifest
    config: Config
    folder: Path | None = None  # None: the harness's own backend
    digest: str | None = Field(None, exclude=True)  # Only the record needs it.
    patch: list[Json] = []
    patch_problem: str | None = None
    uninstallable: list[str] | None = None  # The dependencies that a user cannot get. None: it was not packed.

    @property
    def is_stock(self) -> bool:
        return self.folder is None

    @cached_property
    def rows(self) -> list[Json]:
        return inserted_rows(self.patch)

    def is_own(self, row: Json) -> bool:
        """Whether a row loads code of this package, and not of another."""
        module = str(row.get("name"))
        return module.startswith(("./", "../")) or f"{module}/".startswith(f"{self.manifest.name}/")

    def means_to_replace(self, service: str) -> bool:
        """Whether the patch turns the service's stock row off, or tries to point it at other code."""
        stock_row = STOCK_ROW_OF[service]
        if self.is_stock:
            return stock_row == QUERY_ROW
        entries = [entry for entry in self.patch + self.rows if entry.get("id") == stock_row]
        return any(entry.get("disabled") is True or self.is_own(entry) for entry in entries)

    def config_given_to(self, stock_row: str) -> Json | None:
        """The config with which the patch replaces a stock row's, if it does."""
        stock_name = f"@deepseek-ai/dsh-{stock_row}"
        entries = [
            each for each in self.patch if each.get("id") == stock_row and each.get("name") in (None, stock_name)
        ]
        return next((config_of(entry) for entry in reversed(entries) if "config" in entry), None)

    def config_for(self, row: Json) -> Json:
        return config_of(row) | (self.config.options if self.is_own(row) else {})

    @property
    def blocked_scripts_note(self) -> str:
        scripts = [name for name in INSTALL_SCRIPTS if name in self.manifest.scripts]
        return f" (as under dsh, its {scripts[0]} script was not run)" if scripts else ""

    @property
    def sets_open_at(self) -> bool:
        """Whether the patch decides in which mode the stock index runs for the subject's users."""
        return self.config_given_to(QUERY_ROW) is not None and not self.means_to_replace("sessionQuery")

    def modes(self, asked: Collection[Mode] = ()) -> list[Mode]:
        """Those to check in. None where the gate is to leave the mode as the subject has it."""
        claimed = asked or self.config.open_at or (() if self.sets_open_at else MODES)
        return [mode for mode in MODES if mode in claimed and self.has_open_at]

    @property
    def has_open_at(self) -> bool:
        """Whether the row that answers as sessionQuery can be put in each mode."""
        if self.is_stock or not self.means_to_replace("sessionQuery"):
            return True
        return any("openAt" in self.config_for(row) for row in self.rows)


def stock_subject(config: Config | None = None) -> Subject:
    return Subject(manifest=Manifest(name=STOCK), config=config or Config())
