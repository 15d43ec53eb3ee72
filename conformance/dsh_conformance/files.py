"""Reading the user's files, and writing them whole or not at all."""

import difflib
import shutil
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from dsh_conformance.errors import NoVerdict, UsageError
from dsh_conformance.streams import append_to, is_stream

LARGEST_FILE = 2**20


class TomlTable(BaseModel):
    """A table of a TOML file that people edit."""

    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_mistyped_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                nearest = difflib.get_close_matches(key, cls.model_fields, n=1, cutoff=0)[0]
                raise ValueError(f"unknown key {key!r}; did you mean {nearest!r}?")
        return table


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UsageError(f"{path} is larger than the limit of {LARGEST_FILE // 2**20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text: {error}") from error
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error


def read_toml[AnyTable: TomlTable](path: Path, model: type[AnyTable]) -> AnyTable:
    try:
        return model.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise UsageError(f"{path}: {describe_invalid(error)}") from error


def describe_invalid(error: ValidationError) -> str:
    problems = [
        (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")) for problem in error.errors()
    ]
    return "; ".join(f"{place}: {message}" if place else message for place, message in problems[:3])


def write_text(path: Path, text: str) -> None:
    try:
        if is_stream(path):
            append_to(path, text)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".staging-") as staging:
            staged = Path(staging, target.name)
            staged.write_text(text, encoding="utf-8", newline="")
            if target.is_file():
                shutil.copymode(target, staged)
            staged.replace(target)
    except OSError as error:
        raise NoVerdict(f"cannot write {path}: {error.strerror}") from error
