from dsh_conformance.checks import clause
from dsh_conformance.contract import signs
from dsh_conformance.contract.expect import expect
from dsh_conformance.drivers.search_tool import UNTITLED, SearchTool
from dsh_fixtures.corpus import Replied, Said, stored


@clause("any-tool.finds")
def test_a_planted_word_brings_back_its_sessions(tool: SearchTool) -> None:
    said = (Said("walrus"), Replied("narwhal"))
    # A title and a folder are optional, and their absence must not sink the search.
    bare = [stored(UNTITLED, says="walrus"), stored("nowhere", says="walrus", cwd=None)]
    tool.given(stored("only", Said("okapi"), Replied("okapi")))
    tool.expect_found("okapi", "only")
    tool.given(*(stored(name, *said) for name in ("first", "second", "third")))
    tool.expect_found("walrus", "first", "second", "third")
    tool.given(*bare, stored("past", *said))
    tool.expect_found("walrus", "past", maybe=[session.name for session in bare])


@clause("any-tool.absent")
def test_an_absent_word_brings_back_nothing(tool: SearchTool) -> None:
    tool.given(stored("past", Said("zebra"), Replied("giraffe")), stored("other", says="lunch"))
    tool.expect_found("zebra", "past")  # A tool that finds nothing at all has not shown this.
    # The last two stand in every log's JSON.
    for word in ("durian", "completed", "surfaceOp"):
        tool.expect_found(word)


@clause("any-tool.broken-store")
def test_a_broken_store_is_no_miss(tool: SearchTool) -> None:
    tool.given(stored("past", says="bison"), stored("other", says="lunch"))
    tool.expect_found("bison", "past")
    miss = tool.search("yak").answer
    tool.plant(stored("new", says="yak"))  # What a tool has kept from before cannot be the true answer.
    if any(call.service == "sessionPersistence" for call in miss.calls):
        tool.faults.fail_listing()
        tool.faults.fail_log_reads()
    else:
        tool.faults.fail_files()

    def expect_no_plain_miss() -> None:
        broken = tool.ask("yak")
        differs = tool.error_in(broken) or signs.says_more(broken.text, miss.text)
        expect(broken.text, "the text when the store fails").satisfies(
            differs, "an error, or other words than for a miss"
        )

    tool.eventually(expect_no_plain_miss)


@clause("any-tool.identifies")
def test_a_hit_names_its_session(tool: SearchTool) -> None:
    tool.given(stored("first", says="llama"), stored("second", says="llama"))
    hits = tool.expect_found("llama", "first", "second")
    for name in ("first", "second"):
        printed, whole = tool.printed_id(hits, name), tool.world.id_of(name)
        # Whether the subject's own read tool takes a shortened id is for read.opens to show.
        is_named = printed and ((whole.endswith(printed) and len(printed) > 32) or tool.surface.reader)
        expect(hits.answer.text, "the text").satisfies(is_named, f"the whole id of {name}")
