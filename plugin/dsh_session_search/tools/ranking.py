"""Ranks sessions by the terms that bridge/terms.js counted in them: BM25, plus how close together they stand."""

from functools import cache
from math import log

from .steps import Json

# BM25's customary values.
SATURATION, LENGTH_EFFECT = 1.2, 0.75
# In characters: a phrase, a sentence or two, and an exchange. The second is what a snippet shows.
WIDTHS = (40, 160, 640)
QUOTED = 1
# For each session and width. It bounds what crosses the pipe, however long a log is.
MOST_PASSAGES = 16


def counting(terms: list[Json]) -> Json:
    return {"terms": terms, "widths": WIDTHS, "quoted": QUOTED, "most": MOST_PASSAGES}


def ranked(tallies: dict[str, Json]) -> list[tuple[str, Json]]:
    """The ids of the sessions that hold a term, best first, each with its best passage. Ties keep their order."""
    length = sum(tally["length"] for tally in tallies.values())
    by_term = list(zip(*(tally["counts"] for tally in tallies.values()), strict=True))
    holders = [sum(map(bool, counts)) for counts in by_term]
    # A term says much about a session if few sessions hold it, and about a passage if few passages do.
    in_session = [log(1 + (len(tallies) - count + 0.5) / (count + 0.5)) for count in holders]
    in_passage = [log(1 + length / WIDTHS[QUOTED] / (1 + sum(counts))) for counts in by_term]

    @cache
    def weight(bits: int) -> float:
        """A passage comes as a bit for each of its terms."""
        return sum(rarity for term, rarity in enumerate(in_passage) if bits >> term & 1)

    def best_quote(tally: Json) -> Json:
        weights = list(map(weight, tally["passages"][QUOTED]))
        return dict(tally["quotes"][weights.index(max(weights))])

    def score(tally: Json) -> float:
        damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * tally["length"] * len(tallies) / length)
        counts = zip(in_session, tally["counts"], strict=True)
        bm25 = sum(rarity * count * (SATURATION + 1) / (count + damping) for rarity, count in counts)
        return float(bm25 + sum(max(map(weight, passages)) for passages in tally["passages"]))

    holding = [name for name, tally in tallies.items() if any(tally["counts"])]
    holding.sort(key=lambda name: -score(tallies[name]))
    return [(name, best_quote(tallies[name])) for name in holding]
