import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from frozen import patterns
from frozen.patterns import SlowPattern, UserPattern, matcher

PROSE = "please check the figures for the north office " * 5000
ATOMS = ("a", "b", "É", " ", ".", r"\w", r"\s", "[^a]", r"\n")
ASSERTIONS = ("^", "$", r"\b", r"\B", "(?<=a)", "(?<!b)", r"\1")


def random_pattern(rng, depth=2):
    parts = []
    for _ in range(rng.randint(1, 3)):
        if rng.random() < 0.15:
            parts.append(rng.choice(ASSERTIONS))
            continue
        atom = rng.choice(ATOMS)
        if depth and rng.random() < 0.4:
            branches = "|".join(random_pattern(rng, depth - 1) for _ in range(rng.randint(1, 2)))
            atom = f"({rng.choice(('', '', '?:', '?=', '?!', '?>', '?i:'))}{branches})"
        parts.append(atom + rng.choice(("", "", "*", "+", "?", "+?", "*?", "{2}", "{2,3}")))
    return "".join(parts)


@pytest.fixture
def short_deadline(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.05)


def test_a_pattern_means_what_it_means_to_python():
    rng, answers = random.Random(1), []
    for _ in range(600):
        source = "|".join(random_pattern(rng) for _ in range(rng.choice((1, 1, 2))))
        flags = rng.choice((0, re.IGNORECASE, re.MULTILINE))
        try:
            plain = re.compile(source, flags)
        except re.error:
            continue
        ours = UserPattern(source, "here", flags)
        for _ in range(4):
            text = "".join(rng.choices("aabAéÉ \n", k=rng.randint(1, 6)))
            groups = [match[1 if plain.groups else 0] or "" for match in plain.finditer(text)]
            wanted = bool(groups), bool(plain.fullmatch(text)), groups
            assert (ours.search(text), ours.fullmatch(text), ours.findall(text)) == wanted, (source, text)
            answers.append(wanted[0])
    assert 0.2 < sum(answers) / len(answers) < 0.8


@pytest.mark.parametrize(
    ("source", "found", "not_found"),
    [
        ("^INV[[:digit:]]+$", "inv42", "invd]"),
        (r"\bships?\.md|^Pay{0,1}roll", "SHIP.md", "shop.md"),
        (r"a\.?b|x\|y", "x|y", "x y"),
        ("kiss", "\u212aİſS", "kids"),
        ("a[^[:space:]]b", "a-b", "a b"),
        ('f"{e}"', 'print(f"{e}")', 'f"x"'),
        ("{s}|\\\\{i}", "\\{i}", "\\"),
        (r"^\p{Greek}{2}\N{EM DASH}\{d}", "αβ—{d}", "ab—{d}"),
    ],
)
def test_a_pattern_means_what_its_writer_meant(source, found, not_found):
    assert list(map(matcher([source]), (found, not_found))) == [True, False]


@pytest.mark.parametrize("source", [r".*salary.*", r".*(wage|salary).*", r"\w+ salary\w*"])
def test_repeats_at_either_end_get_an_answer_on_a_long_prompt(source):
    found = matcher([source])
    assert (found(PROSE), found(f"{PROSE}! the SALARY")) == (False, True)


def test_the_library_is_not_loaded_for_a_text_that_lacks_a_patterns_first_word():
    script = (
        "import sys; from frozen.patterns import matcher; found = matcher(['git push.*--force', '/payroll/|/hr/'])\n"
        "for text in ('ls', 'git push'): print(found(text), 'regex' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["False False", "False True"]


def test_a_text_that_lacks_a_needed_word_gets_an_answer():
    assert not matcher([r"^(\w+\s?)+salary"])(PROSE)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"^(\w+\s?)+salary", f"{PROSE}, salary"),
        (r"^(a|aa)+$", "a" * 80 + "!"),
        (r"the.*the.*the.*\d", PROSE),
        (r"a.*\d", "a" * 200_000),
        (r"(\w+)*\1!\d", "a" * 50 + " !1"),
    ],
    ids=["nested", "overlapping", "polynomial", "quadratic", "reference"],
)
def test_any_other_runaway_is_refused_by_name(source, text, short_deadline):
    with pytest.raises(SlowPattern, match=rf"privacy.prompts: the pattern '{re.escape(source)}' backtracks"):
        matcher([source], "privacy.prompts")(text)
    assert UserPattern(r"^(a|aa)+$", "here").search("a" * 80)


def test_a_runaway_is_refused_in_any_thread(short_deadline):
    with ThreadPoolExecutor() as pool, pytest.raises(SlowPattern):
        pool.submit(UserPattern(r"(\w+\s?)+\.md", "here").findall, PROSE + "! .md").result()


def test_many_searches_that_are_each_in_time_do_not_add_up_to_a_hang(short_deadline):
    found = matcher([r"^(a|aa)+$"])
    with pytest.raises(SlowPattern):
        any(found("a" * 20 + "!") for _ in range(1000))
