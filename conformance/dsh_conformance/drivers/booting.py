"""Boots a subject on the least profile that gives it what it needs."""

import time
from collections.abc import Collection
from dataclasses import replace
from typing import get_args

from dsh_conformance.contract.contracts import CONTRACTS, SERVICES
from dsh_conformance.drivers.activation import Activation, gist
from dsh_conformance.drivers.waiting import patience_of, poll
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.harness import Harness, HarnessDown
from dsh_conformance.modes import Profile

PROFILES: tuple[Profile, ...] = get_args(Profile)
# The small profile has these for the calling agent, with no model behind them.
NEED_A_MODEL = {"llm", "agents", "agentLoop"}


def boot(harness: Harness) -> Activation:
    activation = Activation(harness)
    try:
        harness.start()
        harness.flush_output()
        activation.refresh()
    except HarnessDown as down:
        return replace(activation, down=down)
    return activation


def lacks_tools(activation: Activation, names: Collection[str], awaited: Collection[str] | None) -> bool:
    """With none `awaited`: whether the subject has no tool yet, or lacks one that its config or its others call for."""
    if awaited is None:
        config = activation.subject.config
        begun = [each for each in CONTRACTS.values() if each.name in config.contracts or set(each.tools) & set(names)]
        declared = [table.name for table in (config.any_tool, config.read_tool) if table and table.name]
        awaited = [*declared, *(name for contract in begun for name in contract.tools if not declared)]
        if not names and not any(map(activation.stands_for, SERVICES)):
            return True
    return not set(awaited) <= set(names)


def with_tools(activation: Activation, awaited: Collection[str] | None) -> Activation:
    """Waits for tools that are registered after `apply` has returned."""
    if activation.problem or not lacks_tools(activation, [tool.name for tool in activation.tools], awaited):
        return activation
    started, patience = time.monotonic(), patience_of(activation.harness.host)
    if awaited is None and activation.awaits_service and activation.harness.setup.profile != PROFILES[-1]:
        patience /= 10  # They are more likely to come with that service, on the next profile.
    try:
        if poll(lambda: not lacks_tools(activation, activation.tools_now(), awaited), patience):
            activation.late_by = time.monotonic() - started
            time.sleep(0.25 if awaited is None else 0)  # One late tool may be followed by another.
        activation.refresh()
    except HarnessDown as down:
        return replace(activation, down=down)
    return activation


def needs_more(activation: Activation) -> bool:
    """Whether the subject may do better on the next profile."""
    is_hopeless = (activation.down and activation.down.hung) or any(map(activation.clashes_over, SERVICES))
    if is_hopeless or not (activation.rows or activation.down):
        return False
    is_idle = bool(activation.problem) or lacks_tools(activation, [tool.name for tool in activation.tools], None)
    if activation.harness.setup.profile == "small":
        return is_idle or bool(activation.injects & NEED_A_MODEL)
    return is_idle and activation.awaits_service


def activate(harness: Harness, awaited: Collection[str] | None = None) -> Activation:
    """`awaited` are the tools that a survey has found on this profile. Without one, the profile may be too small."""
    setup, activation = harness.setup, with_tools(boot(harness), awaited)
    for profile in PROFILES[PROFILES.index(setup.profile) + 1 :]:
        if awaited is not None or not needs_more(activation):
            break
        activation.harness.close()
        activation = with_tools(boot(Harness(replace(setup, profile=profile), harness.host)), awaited)
    is_in_doubt = activation.down or activation.subject.is_stock or activation.awaits_service
    if activation.problem and is_in_doubt and not setup.without_row:
        require_working_harness(activation)
    return activation


def require_working_harness(failed: Activation) -> None:
    """Blame needs a control: the same boot without the subject."""
    setup = replace(failed.harness.setup, subject=None, sidelined_store=None)
    control = boot(Harness(setup, failed.harness.host))
    control.harness.close()
    awaited = {service for row in failed.rows for service in row.missing}
    stuck = [row for row in control.state.rows if row.error and awaited]
    if control.down or stuck or failed.subject.is_stock:
        cause = f"{control.down}: {gist(control.down.stderr)}" if control.down else failed.problem
        cause = f"row {stuck[0].id} failed: {stuck[0].error}" if stuck else cause
        failed.harness.close()
        where = f"dsh {setup.runtime.label} does not start on the {setup.profile} profile"
        raise NoVerdict(f"{where}, even without the subject: {cause}")
