from dsh_conformance.checks import clause
from dsh_conformance.checks.support.truth import (
    expect_true_events,
    expect_true_hits,
    expect_true_summary,
    varied_sessions,
)
from dsh_conformance.contract.contracts import SEARCH
from dsh_conformance.contract.expect import NotApplicable, expect
from dsh_conformance.drivers.backend import Backend
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.profile import COMPANION_ROW
from dsh_fixtures.corpus import stored
from dsh_fixtures.named import many


@clause("backend.serves-plugins")
def test_the_reference_plugin_works_on_it(backend: Backend) -> None:
    if SEARCH in backend.rig.rows.tools:
        raise NotApplicable("the subject's own tools have the reference plugin's names")
    backend.given(*varied_sessions("nginx"), stored("code", says="连接池超时 in C++"), *many(4, "plain C here"))
    backend.catch_up()
    rig, plugin = backend.rig, Plugin(backend.rig)
    plugin.world = backend.world
    rig.rows.restart(COMPANION_ROW)
    if not poll(lambda: any(tool.name == SEARCH for tool in rig.probe.tools()), rig.patience):
        raise NoVerdict("the reference plugin did not start beside the backend; it needs python3 3.15 or later")

    found = plugin.search("nginx", limit=50, maxScan=200)
    expect(found.engine, "`engine`").equals("index" if backend.has_index else "scan")
    expect_true_hits(plugin, found, "nginx", limit=50)
    for query in ("连接池", "C++"):
        expect(plugin.search(query, limit=1, maxScan=200).ids, f"the sessions found for {query}").equals(["code"])
    listed = plugin.list()
    expect(listed.ids, "the sessions listed").equals(list(backend.world.sessions)[::-1])
    for summary in found.sessions + listed.sessions:
        expect_true_summary(plugin, summary)
    for name in ("past", "open"):
        expect_true_events(plugin, plugin.read(name), name)
