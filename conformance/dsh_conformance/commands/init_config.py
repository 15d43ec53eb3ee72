"""The first config of a subject: what a survey finds, as keys to which later releases are held."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from dsh_conformance.contract.contracts import ANY_TOOL, SERVICES
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.surveying import Surveyor
from dsh_conformance.environment import passed_on
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness import servers
from dsh_conformance.harness.harness import Host
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.profile import Setup
from dsh_conformance.modes import mode_to_survey
from dsh_conformance.options import PATCH_FILES
from dsh_conformance.report.text import Cleaner, visible
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.config import Config, Row
from dsh_conformance.subject.manifest import HARNESS_PACKAGE, Manifest
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.prepare import prepare
from dsh_conformance.templating import render_template

READING = re.compile(r"open|read|show|get|view|fetch|load|transcript", re.I)


@dataclass
class Look:
    survey: Survey = field(default_factory=Survey)
    row: Row | None = None
    problem: str | None = None

    @property
    def reader(self) -> str | None:
        """A tool that may open sessions. Only the author can say that it is safe to call."""
        others = [name for name in self.survey.tools if name not in self.survey.promised_tools]
        found = next(filter(READING.search, others), None)
        return found if ANY_TOOL.name in self.survey.contracts else None


def look_at(folder: str, manifest: Manifest, own: Config | None, pack: bool) -> Look:
    """`own` is the config that the author has written so far."""
    # A patch file that the manifest does not name is a fault for the gate to show, not a bare module.
    has_patch = manifest.dsh or any(Path(folder).glob(PATCH_FILES))
    is_bare = not has_patch and any(map(HARNESS_PACKAGE.match, manifest.peer_dependencies))
    look = Look(row=Row() if is_bare and not (own and own.row) else None)
    config = (own or Config()).model_copy(update={"row": look.row} if look.row else {})
    with scratch_folder() as scratch:
        cleaner = Cleaner(passed_on(config.pass_env).values(), scratch)
        try:
            look.survey, look.problem = survey_of(prepare(folder, config, scratch, pack=pack), scratch)
        except NoVerdict as error:
            look.problem = str(error)
    if not (look.problem or look.survey.roles or look.survey.own_session_tool):
        look.problem = " ".join(["no tool brought back a planted word.", *look.survey.tried])
    for service, contract in SERVICES.items():
        if look.row and contract.name in look.survey.contracts:
            look.row, look.problem = Row.model_validate({"provides": service}), None
    look.problem = look.problem and cleaner.lines(look.problem)
    return look


def survey_of(subject: Subject, scratch: Path) -> tuple[Survey, str | None]:
    open_at, config = mode_to_survey(subject.modes()), subject.config
    setup = Setup(find_runtime(None, scratch), subject, scratch, open_at, config.profile, allow_version=True)
    with servers.running(config.servers, scratch) as addresses:
        surveyor = Surveyor(Rig(setup, Host(servers=addresses)))
        try:
            if (survey := surveyor.survey()).is_wired:
                return survey, None
            return survey, surveyor.rig.activation.problem or "a tool or service that it promises is missing"
        finally:
            surveyor.rig.close()


def is_plain(text: str, manifest: Manifest) -> bool:
    """Whether it is what an earlier run wrote for a plugin that did not work, with no edit since."""
    return text in [config_text(manifest, Look(row=row)) for row in (None, Row())]


def with_findings(text: str, findings: str) -> str:
    """Adds the keys that `text` lacks, and changes none."""
    keys, own = tomllib.loads(findings), tomllib.loads(text)
    # By hand: tomlkit would put them between the first table and its comment.
    plain = tomlkit.dumps({key: found for key, found in keys.items() if key not in own and not isinstance(found, dict)})
    at = version.end() if (version := re.match(r"((#.*)?\n)*version\b.*\n", text)) else 0
    document = tomlkit.parse(text[:at] + plain + text[at:])
    for key, found in keys.items():
        if key not in document:
            document[key] = found
        elif isinstance(found, dict):
            table: Any = document[key]
            table.update({name: value for name, value in found.items() if name not in table})
    return tomlkit.dumps(document)


def config_text(manifest: Manifest, look: Look) -> str:
    survey = look.survey
    found = next((role.surface for role in survey.roles if role.contract == ANY_TOOL.name), survey.own_session_tool)
    return render_template(
        "config.toml.jinja",
        name=manifest.name,
        toml=lambda value: tomlkit.item(value).as_string(),
        contracts=list(dict.fromkeys([*survey.contracts, *[ANY_TOOL.name] * bool(found)])),
        profile="small" if look.problem else survey.profile,
        row=look.row,
        surface=found,
        reader=visible(look.reader or "open_session"),
    )
