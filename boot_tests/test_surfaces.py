"""A search plugin of any design is checked as what it is, and is not accused of what it never promised."""

import shutil
import tomllib

import pytest

from subjects.variants import HERE, Variant, oddities
from support import GATE, check, only, run

SOME = ("any-tool.*", "search.case-insensitive", "search.scope", "limits.search-limit")
APPLY = "export function apply(ctx) {"
INJECT = "['tools', 'sessionQuery']"


def recall(tmp_path, *edits, config=None):
    """The example with a name of its own. With a `config`, that takes the place of the example's."""
    folder = Variant("recall", edits=edits).build(tmp_path / "subject")
    if config is not None:
        (folder / "dsh-conform.toml").write_text(config)
    return folder


def test_a_tool_is_found_with_no_config_and_its_scope_observed(tmp_path):
    gate = check(tmp_path, recall(tmp_path, config=""), "--no-pack", *only(*SOME))
    assert gate.code == 0, gate
    assert gate.record["subject"]["search_tools"] == [
        {"tool": "recall", "scope": "workspace", "matching": "words", "limit_argument": "top_k"}
    ]
    assert "Tools that no clause called: recall_open." in gate.text
    assert "PASS (partial, 1 tool unchecked)" in gate.text
    assert "names no [read_tool]" in check(tmp_path, "subject", "--no-pack", *only("read.*")).text


def test_each_fault_of_a_shallow_search_has_its_own_clause(tmp_path):
    subject = recall(
        tmp_path,
        ["index.js", "of await neighbours(exec)) {", "of (await neighbours(exec)).slice(0, 3)) {"],
        ["index.js", "words.every((word) => each.toLowerCase().includes(word))", "new RegExp(q).test(each)"],
        ["index.js", "Math.min(Math.max(top_k, 1), 50)", "Infinity"],
        config="",
    )
    faults = {"search.reach", "search.case-insensitive", "search.regex-is-text", "limits.search-limit"}
    gate = check(tmp_path, subject, "--no-pack", *only(*faults, "any-tool.absent", "search.scripts"))
    assert (gate.code, gate.clauses("fail", "error")) == (1, faults), gate


def test_session_search_with_other_arguments_is_any_tool(tmp_path):
    subject = recall(
        tmp_path,
        ["index.js", "name: 'recall',", "name: 'session_search',"],
        ["index.js", "      top_k: {", "      limit: {"],
        ["index.js", "top_k = 5", "limit: top_k = 5"],
        config="",
    )
    gate = check(tmp_path, subject, "--no-pack", *only("text-tool.*", *SOME))
    assert (gate.code, gate.record["subject"]["contracts"]) == (0, ["any-tool"]), gate
    assert "limits.search-limit" in gate.clauses("pass")


def test_a_tool_that_fails_every_call_earns_no_pass(tmp_path):
    subject = recall(tmp_path, ["index.js", "agent.session.header", "agent.sesion.header"])
    gate = check(tmp_path, subject, "--no-pack", *only("any-tool.*"))
    assert (gate.code, gate.clauses("pass")) == (1, set()), gate


def test_a_tool_of_past_sessions_breaches_only_a_should(tmp_path):
    subject = recall(tmp_path, ["index.js", "records.map(", "records.filter(({ live }) => !live).map("])
    gate = check(tmp_path, subject, "--no-pack", *only(*SOME, "search.live-and-stored", "search.fresh"))
    assert (gate.code, gate.clauses("fail")) == (0, {"search.live-and-stored"}), gate


def test_a_tool_that_lags_is_given_its_time_in_the_shoulds_too(tmp_path):
    subject = oddities()["lagging"].build(tmp_path / "subject")
    shoulds = ("search.fits", "search.says-more", "search.names-unreadable", "any-tool.broken-store")
    assert check(tmp_path, subject, "--no-pack", "--strict", *only(*shoulds)).code == 0


def test_a_tool_that_reads_the_store_itself_is_not_held_to_session_query(tmp_path):
    subject = recall(
        tmp_path,
        ["index.js", INJECT, "['tools', 'sessionPersistence']"],
        ["index.js", "ctx.sessionQuery.listSessions(signal)", "ctx.sessionPersistence.list()"],
        [
            "index.js",
            "await ctx.sessionQuery.observeSession(id, { projectionMode: 'none', signal })\n"
            "    observation[Symbol.dispose]()",
            "await ctx.sessionPersistence.open(id, 'read').then((log) => log.read().finally(() => log.close()))",
        ],
    )
    about_it = {"boot.fails-closed", "boot.names-missing-service", "boot.follows-service"}
    gate = check(tmp_path, subject, "--no-pack", *only("any-tool.finds", *about_it))
    assert (gate.code, gate.clauses("not-applicable")) == (0, about_it), gate


def test_a_patch_that_turns_the_index_on_is_respected_and_said(tmp_path):
    patch = "- { id: session-query-sqlite, config: { path: ':memory:', openAt: first-search } }"
    subject = recall(
        tmp_path,
        ["cordis.patch.yml", "", patch],
        [
            "index.js",
            "    const hits = []",
            "    await ctx.sessionQuery.searchSessions({ query: 'a' })\n    const hits = []",
        ],
    )
    gate = check(tmp_path, subject, "--no-pack", *only("search.restart", "boot.no-stray-files", mode=None))
    assert (gate.code, gate.clauses("fail"), gate.record["open_at"]) == (0, set(), ["first-search"]), gate
    assert "first-search only, which its own patch sets" in gate.text
    assert check(tmp_path, subject, "--no-pack", *only("any-tool.finds")).code == 1


def test_a_subject_that_needs_the_web_server_is_checked_on_that_profile(tmp_path):
    guard = """
      if (!/^http:..127.0.0.1:/.test(process.env.DEEPSEEK_BASE_URL)) throw new Error('the model is not on loopback')
      if (ctx.webServer.host !== '127.0.0.1') throw new Error('the server is not on loopback')
      for (const { id, disabled } of ctx.loader.entries())
        if (/telemetry|otel|-deepseek$/.test(id) && !/llm|search/.test(id) && !disabled) throw new Error(`${id} is on`)
    """
    subject = recall(
        tmp_path,
        ["index.js", INJECT, "['tools', 'sessionQuery', 'webServer', 'loader']"],
        ["index.js", APPLY, APPLY + guard],
    )
    gate = check(tmp_path, subject, "--no-pack", *only("any-tool.finds", "boot.no-stray-files"))
    assert (gate.code, gate.clauses("fail"), gate.record["subject"]["profile"]) == (0, set(), "web"), gate


def test_a_subjects_own_model_calls_leave_the_turn_its_replies(tmp_path):
    asking = """
      ctx.on('tools/execute', async (_exec, next) => {
        const body = JSON.stringify({ messages: [{ role: 'user', content: 'Rewrite this query.' }], stream: true })
        await (await fetch(`${process.env.DEEPSEEK_BASE_URL}/v1/messages`, { method: 'POST', body })).text()
        return next()
      })
    """
    subject = recall(tmp_path, ["index.js", APPLY, APPLY + asking], config='profile = "stock"')
    gate = check(tmp_path, subject, "--no-pack", *only("turn.completes", "turn.model-sees-session"))
    assert (gate.code, len(gate.results("pass"))) == (0, 2), gate


def test_a_backend_that_also_registers_tools_is_checked_as_both(tmp_path):
    subject = Variant(
        "backend", edits=[["cordis.patch.yml", "", "- insert: [{ id: recall, name: substring-backend/recall.js }]"]]
    ).build(tmp_path / "subject")
    shutil.copy(HERE / "recall" / "index.js", subject / "recall.js")
    gate = check(tmp_path, subject, "--no-pack", *only("backend.words", "any-tool.finds", mode="startup"))
    assert (gate.code, gate.record["subject"]["contracts"]) == (0, ["any-tool", "backend"]), gate
    assert gate.clauses("pass") == {"backend.words", "any-tool.finds"}


def test_a_bundle_that_replaces_both_services_is_checked_as_both(tmp_path):
    store = "{ id: store, name: substring-backend/store.js, config: { root: ./logs } }"
    patch = f"- {{ id: session-persistence-jsonl, disabled: true }}\n- insert: [{store}]"
    subject = Variant("backend", edits=[["cordis.patch.yml", "", patch]]).build(tmp_path / "subject")
    shutil.copy(HERE / "stock-storage" / "index.js", subject / "store.js")
    chosen = {"backend.words", "backend.fresh-session", "storage.slices", "storage.flush"}
    gate = check(tmp_path, subject, "--no-pack", *only(*chosen, mode="startup"))
    assert (gate.code, gate.record["subject"]["contracts"]) == (0, ["backend", "storage"]), gate
    assert gate.clauses("pass") == chosen


@pytest.mark.parametrize(
    ("inject", "profile"),
    [(INJECT, "small"), ("['tools', 'sessionQuery', 'commands']", "stock")],
    ids=["small", "stock"],
)
def test_init_writes_what_it_found_as_keys(inject, profile, tmp_path):
    subject = recall(tmp_path, ["index.js", INJECT, inject])
    (config := subject / "dsh-conform.toml").unlink()
    assert "If recall_open opens a session" in run([GATE, "init", "--no-pack"], cwd=subject).stderr
    written = tomllib.loads(config.read_text(encoding="utf-8"))
    found = {"name": "recall", "query_argument": "q", "limit_argument": "top_k", "scope": "workspace"}
    assert found.items() <= written["any_tool"].items()
    assert (written["contracts"], written.get("profile", "small")) == (["any-tool"], profile)
