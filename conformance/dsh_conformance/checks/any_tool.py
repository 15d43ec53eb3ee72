import re

from dsh_conformance.checks import clause
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.drivers.tools import Answer, Plugin
from dsh_fixtures.corpus import live, stored

# Each session has its own word, and its own neighbours for it.
PLANTED = {"past": ("zebra", "kumquat", "walrus"), "open": ("okapi", "rambutan", "narwhal")}


def plant(plugin: Plugin) -> None:
    plugin.given(stored("past", says=" ".join(PLANTED["past"])), live("open", says=" ".join(PLANTED["open"])))


def search(plugin: Plugin, word: str) -> Answer:
    tool, arguments = plugin.search_calls(word)[-1]
    return plugin.call(tool, **arguments)


def brings_back(plugin: Plugin, answer: Answer, name: str) -> bool:
    before, _, after = PLANTED[name]
    return not answer.is_error and any(sign in answer.text for sign in (plugin.world.id_of(name), before, after))


@clause("any-tool.finds")
def test_a_planted_word_brings_back_its_session(plugin: Plugin) -> None:
    plant(plugin)
    for name, (_, word, _) in PLANTED.items():
        answer = search(plugin, word)
        wanted = f"the id of {name}, or the words around {show(word)}"
        expect(answer.text, "the text").satisfies(brings_back(plugin, answer, name), wanted)


@clause("any-tool.absent")
def test_an_absent_word_brings_back_nothing(plugin: Plugin) -> None:
    plant(plugin)
    answer = search(plugin, "durian")
    expect([name for name in PLANTED if brings_back(plugin, answer, name)], "the sessions in the text").is_empty()


@clause("any-tool.broken-store")
def test_a_broken_store_is_no_miss(plugin: Plugin) -> None:
    def wording(answer: Answer) -> str:
        return re.sub(r"[\d.]+", "#", answer.text)

    plant(plugin)
    miss = search(plugin, "durian")
    plugin.faults.fail_listing()
    plugin.faults.fail_log_reads()
    broken = search(plugin, "durian")
    differs = broken.is_error or wording(broken) != wording(miss)
    expect(broken.text, "the text when the store fails").satisfies(differs, "an error, or other words than for a miss")
