from pathlib import Path

import pytest

from census.hooks.matching import load_index, read_index
from frozen.errors import InputError
from frozen.note_index import describe_note

LANGUAGES = """
- [Facturación](es.md): redondear hacia arriba
- [Straßenbau](de.md): Asphalt zuerst
- [Договор аренды](ru.md): подписать дважды
- [发票规则](zh.md): 金额向上取整
- [請求書の送付](ja.md): 月末までにしてください
- [배포 절차](ko.md): 금요일 금지
- [भुगतान](hi.md): पहले जाँच
- [Łódź office](pl.md): keys
- [الفاتورة](ar.md)
"""


def named(project, prompt, text=None, place="notes/MEMORY.md", most=3):
    if text is not None:
        (project.folder / place).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [Path(note).name for note in load_index(project.hook_data, [place]).match(prompt, most, 1.2)]


@pytest.mark.parametrize(
    ("prompt", "notes"),
    [
        ("revisá las FACTURAS", ["es.md"]),
        ("facturacio\u0301n", ["es.md"]),
        ("der strassenbau", ["de.md"]),
        ("проверь договоры", ["ru.md"]),
        ("请帮我开一张发票给客户", ["zh.md"]),
        ("この請求書を確認", ["ja.md"]),
        ("これを見てください", []),
        ("배포를 시작해", ["ko.md"]),
        ("भुगतान करो", ["hi.md"]),
        ("go to lodz", ["pl.md"]),
        ("أرسل الفَاتُورَة", ["ar.md"]),
        ("", []),
    ],
)
def test_prompts_match_in_any_script_with_accents_folded(project, prompt, notes):
    assert named(project, prompt, LANGUAGES) == notes


def test_a_rare_word_outweighs_words_that_every_note_has(project):
    text = "".join(f"- [Project report](n{n}.md): client\n" for n in range(200)) + "- [Zebra](z.md)\n"
    assert named(project, "project report for the client", text) == []
    assert named(project, "project report for the zebra client") == ["z.md"]


def test_one_word_of_a_description_is_too_little_and_the_best_notes_come_first(project):
    assert named(project, "the planes") == []
    assert named(project, "planes or trains") == ["travel.md"]
    assert named(project, "invoices, payroll, travel by train", most=2) == ["travel.md", "invoices.md"]


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("* [Zebra](a b.md)", "a b.md"),
        ('1. [Zebra](<sub/a b.md> "title")', "sub/a b.md"),
        ("- [Zebra [old]](a%20b(1).md#part)", "a b(1).md"),
        ("| [Zebra](sub\\a.md) | see also other.md |", "sub/a.md"),
        ("- [Zebra](a.md): see [the code](src/zebra.py)", "a.md"),
        ("- [[zebra|Stripes]]", "zebra.md"),
        ("- `the zebra.md`: stripes", "the zebra.md"),
        ("- **zebra.md** — like horse.md", "zebra.md"),
        ("zebra.md: see [the site](https://example.org/b.md)", "zebra.md"),
        ("- [A](a.md): zebra and\n  stripes", "a.md"),
        ("# MEMORY.md\n<!-- [Zebra](no.md) -->\n```\n[Zebra](no.md)\n```\n![Zebra](no.png) [Zebra](a.md)", "a.md"),
    ],
)
def test_a_line_may_name_its_note_in_any_usual_way(project, line, path):
    assert named(project, "zebra stripes", line) == [Path(path).name]
    assert load_index(project.hook_data, ["notes/MEMORY.md"]).notes == [project.note(path)]


def test_an_index_saved_on_windows_reads_the_same(project):
    assert named(project, "el diseno", "- [A](a.md)\r\n- [Diseño](ñ.md)\r\n".encode("utf-8-sig")) == ["ñ.md"]


def test_a_byte_that_is_not_utf8_does_not_stop_the_hook(project):
    assert named(project, "the drain", b"- [A](a.md): a\xf1o\n- [Drain](b.md)\n") == ["b.md"]


def test_todo_is_a_word_to_match(project):
    assert named(project, "clear the TODOs", b"- [A](a.md)\n- [Todo](b.md)\n") == ["b.md"]


def test_a_folder_is_indexed_by_name_front_matter_heading_and_first_line(project):
    (project.notes / "a.md").write_bytes(b"---\nname: Okapi\ndescription: >\n  shy forest\n---\n# Lion\nfierce cat")
    (project.notes / "b.md").write_bytes(b"# Tapir\n\nlong snout\n\nmuddy rivers")
    prompts = ("payroll", "okapi", "shy forest", "tapir", "long snout", "muddy rivers", "fierce cat", "memory")
    assert [named(project, prompt, place="notes") for prompt in prompts] == [
        *(["payroll.md"], ["a.md"], ["a.md"], ["b.md"], ["b.md"], [], [], []),
    ]


def test_an_edit_applies_to_the_next_prompt_and_a_broken_cache_is_rebuilt(project):
    assert named(project, "okapi", "[Okapi](a.md)") == ["a.md"]
    assert named(project, "okapi", "[Okapi](b.md)") == ["b.md"]
    assert named(project, "okapi", place="notes") == []
    (project.notes / "travel.md").write_bytes(b"# Okapi safari")
    assert named(project, "okapi", place="notes") == ["travel.md"]
    (project.data / "cache/index").write_bytes(b"\x00junk")
    assert named(project, "okapi", place="notes") == ["travel.md"]


def test_an_index_that_names_no_note_is_an_error(project):
    with pytest.raises(InputError, match="names no note"):
        named(project, "anything", "- Always round up.\n")


def test_a_skill_is_one_note_called_after_its_folder_and_sources_add_up(project):
    skills = project.folder / ".claude/skills"
    files = {
        "ship/SKILL.md": "---\ndescription: 'Use when: it''s release day'\n---\n",
        "ship/reference.md": "# Release checklist",
        "by-hand/SKILL.md": "---\ndescription: release day\ndisable-model-invocation: true\n---\n",
    }
    for name, text in files.items():
        (skills / name).parent.mkdir(parents=True, exist_ok=True)
        (skills / name).write_text(text)
    both = load_index(project.hook_data, [".claude/skills", "notes/MEMORY.md"])
    ship = (skills / "ship/SKILL.md").as_posix()
    prompts = ("ship the invoice", "release day checklist", "which skill?")
    assert [list(both.match(prompt, 3, 1.2)) for prompt in prompts] == [[ship, project.note("invoices.md")], [ship], []]
    assert read_index(str(project.folder), [ship]).notes == [ship]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Use when: totals", "Use when: totals"),
        ('"Say \\"caf\\u00e9\\"" # why', 'Say "café"'),
        (">-\n  first\n\n  second", "first second"),
        ('|\n  "quoted"', '"quoted"'),
        ("wraps\n  over", "wraps over"),
    ],
)
def test_a_description_may_be_written_in_any_of_yamls_ways(written, meant):
    assert describe_note(f"---\ndescription: {written}\nmetadata:\n  description: no\n---\nText").summary == meant
