"""What keyword search knows of English: the words that say nothing, and the forms of the others."""

import re


def words(text: str) -> list[str]:
    return text.split()


FUNCTION_WORDS = frozenset(
    words("""
    a about after all also am an and any are as at be been before being both but by can could d did do does doing done
    during each for from had has have having he her hers him his how i if in into is it its ll m many me might much my
    of on or our re s shall she should so some such t than that the their them then there these they this those to us ve
    was we were what when where which while who whom whose why will with would you your
    """)
)
IRREGULAR = [
    group.split("/")
    for group in words("""
    become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught child/children
    choose/chose/chosen come/came draw/drew/drawn drive/drove/driven eat/ate/eaten fall/fell/fallen feel/felt find/found
    fly/flew/flown forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given go/goes/went/gone
    grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held keep/kept know/knew/known lead/led leave/left
    lose/lost make/made mean/meant meet/met pay/paid person/people ride/rode/ridden run/ran say/said see/saw/seen
    sell/sold send/sent sing/sang/sung sleep/slept speak/spoke/spoken spend/spent stick/stuck take/took/taken
    teach/taught tell/told think/thought throw/threw/thrown understand/understood wear/wore/worn win/won
    write/wrote/written
    """)
]
FORMS = {form: group for group in IRREGULAR for form in group}
DERIVATION = re.compile(r"(?<=.....)(?:ation|ion|ment|ness|ity|ive|ful|ous|ance|ence|able|al|ly|er|or|ate|ic)$")
# A stem this long seldom begins an unrelated word, so any ending may follow it.
DISTINCT_STEM = 5


def uninflected(word: str) -> str:
    if found := re.fullmatch(r"(..+)i(?:es|ed)", word):
        return found[1] + "y"
    word = re.sub(r"(?<=[sx]s|[cs]h|.x)es$|(?<=..[^su])s$", "", word)
    if found := re.fullmatch(r"(.*[aeiouy].*)(?:ing|(?<!e)ed)", word):
        return re.sub(r"(?<=..)([bgmnprt])\1$", r"\1", found[1])
    return word


def forms_of(word: str) -> tuple[str, bool]:
    """A pattern for the forms of a word in lower case, and whether it spells them out to their ends."""
    plain = uninflected(word)
    lost_e = "e" if word.endswith(("es", "ed", "ing")) else ""  # As in `caches`, `used` and `making`.
    base, *irregular = FORMS.get(word) or FORMS.get(plain) or FORMS.get(plain + lost_e) or [DERIVATION.sub("", plain)]
    stem = re.sub(r"(?<=.[^e])e$|(?<=.[^aeiou])y$", "", base)
    if len(stem) >= DISTINCT_STEM:
        endings = ""
    elif stem != base:
        endings = "(?:ying|ies|ied|ys|y)" if base.endswith("y") else "(?:ing|ers|er|es|ed|e)"
    else:
        endings = f"(?:{stem[-1]}?(?:ing|ers|er|ed)|es|s{lost_e and '|e'})?"
    # Longest first: the first that matches is taken, and `take` would hide `taken`.
    forms = sorted([base, *irregular], key=len, reverse=True)
    return "|".join(stem + endings if form == base else form for form in forms), bool(endings)
