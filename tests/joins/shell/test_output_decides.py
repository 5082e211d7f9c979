import pytest

from joins.shell.output import summarise
from joins.shell.reads import command_reads

TEXT = "# A note\nWhat it says.\n"
MISSING = "cat: {}: No such file or directory\n"


def preview(text):
    head = "<persisted-output>\nOutput too large (41KB). Full output saved to: /saved.txt\n\nPreview (first 2KB):\n"
    return f"{head}{text}\n...\n</persisted-output>"


def decided(command, printed, *, failed=False):
    """The names of the files that were shown, and of those that may have been."""
    reads = command_reads(command, "/w", summarise(command, printed), failed=failed)
    return tuple(" ".join(path.removeprefix("/w/") for path in paths) for paths in (reads.shown, reads.perhaps))


@pytest.mark.parametrize(
    ("command", "printed", "shown"),
    [
        ("cat a.md", "", ""),
        ("cat a.md", "(Bash completed with no output)", ""),
        ("sed -n '600,800p' a.md", "\n", ""),
        ("cd /w && cat a.md", "Shell cwd was reset to /home", ""),
        ("cat -A a.md | head -20", "cat: illegal option -- A\nusage: cat [-b]", ""),
        ("bat a.md; true", "bash: bat: command not found", ""),
        ("cat a.md 2>/dev/null || echo 'no such note'", "no such note", ""),
        ("cat a.md 2>/dev/null || echo 'no such note'", TEXT, "a.md"),
        ("echo '== a ==' && cat a.md 2>/dev/null", "== a ==\n", ""),
        ("cat a.md 2>/dev/null; echo ---; cat b.md", f"---\n{TEXT}", "b.md"),
        ("cat a.md; echo ---; cat b.md 2>/dev/null", f"{TEXT}---\n", "a.md"),
        ("cat a.md; echo ---; cat b.md", f"---\nname: a\n---\n{TEXT}---\n{TEXT}", "a.md b.md"),
        ("cat a.md b.md | head", MISSING.format("a.md") + TEXT, "b.md"),
        ("cat a.md", "Note: No such file or directory is a common error.\nMore text.", "a.md"),
        ("git show main:a.md | head -80", TEXT, "a.md"),
        ("git -C docs show HEAD~2:./a.md", TEXT, "docs/a.md"),
        ("git cat-file -p HEAD:a.md", TEXT, "a.md"),
        ("git show main:a.md | head", "fatal: path 'a.md' does not exist in 'main'", ""),
        ("git show old:a.md | head", "fatal: invalid object name 'old'.", ""),
        ("git show HEAD -- a.md", TEXT, ""),
        ("git show main:a.md | grep -A5 word", TEXT, ""),
        ("cat a.json | jq .", "{}", "a.json"),
        ("jq -r . a.json", "{}", "a.json"),
        ("jq .name a.json", "x", ""),
        ("python3 -m json.tool a.json", "{}", "a.json"),
        ("""python3 -c "print(open('a.md').read())\"""", TEXT, "a.md"),
        ("cat a.md b.md", preview("Words. " * 285), "a.md"),
        ("npm test; cat a.md", preview("Passed. " * 250), ""),
        ("cat a.md b.md c.md", f"{TEXT}…900 tokens truncated…{TEXT}", "a.md c.md"),
        ("log=$(mktemp); make > $log; cat $log", TEXT, "/tmp/tmp.XXXXXXXXXX"),
    ],
)
def test_a_file_was_shown_only_if_the_output_has_room_for_it(command, printed, shown):
    assert decided(command, printed) == (shown, "")


@pytest.mark.parametrize(
    ("command", "printed", "shown", "perhaps"),
    [
        ("cat a.md && rg absent src", TEXT, "a.md", ""),
        ("cat a.md b.md", TEXT + MISSING.format("b.md"), "a.md", ""),
        ("cat a.md && cat b.md", MISSING.format("a.md"), "", ""),
        ("cd gone && cat a.md", "bash: cd: gone: No such file or directory", "", ""),
        ("make && cat a.md", "Compiling\nError 2", "", ""),
        ("make && echo DONE && cat a.md && rg absent", f"Compiling\nDONE\n{TEXT}", "a.md", ""),
        ("make && printf 'Part %d, all built\\n' 1 && cat a.md && rg absent", f"Part 1, all built\n{TEXT}", "a.md", ""),
        ("make && cat a.md && make check", "Compiling\nError 2", "", "a.md"),
        ("cat a.md b.md 2>/dev/null", TEXT, "", "a.md b.md"),
    ],
)
def test_in_a_failed_command_a_read_counts_if_a_later_step_failed(command, printed, shown, perhaps):
    assert decided(command, printed, failed=True) == (shown, perhaps)


@pytest.mark.parametrize(
    ("command", "printed", "shown", "perhaps"),
    [
        ("cat a.md b.md | head -2", TEXT, "a.md", "b.md"),
        ("cat a.md b.md | head -50", TEXT, "a.md b.md", ""),
        ("cat docs/*.md | head -2", TEXT, "", "docs/*.md"),
        ("cat docs/*.md", preview(TEXT), "", "docs/*.md"),
        ("head -500 docs/*.md", preview(f"==> docs/a.md <==\n{TEXT}"), "docs/a.md", ""),
        ('for f in d/*.md; do echo "# $(basename $f)"; cat $f; done', preview(f"# a.md\n{TEXT}"), "d/a.md", ""),
        ("find docs -name '*.md' | head -1 | xargs cat", TEXT, "", "docs/**/*.md"),
        ("find docs -name '*.md' -newer x -exec cat {} +", TEXT, "", "docs/**/*.md"),
        ("find docs ! -name '*.txt' -exec cat {} +", TEXT, "", "docs/**/*"),
        ("cat $(ls -t docs/*.md | head -1)", TEXT, "", "docs/*.md"),
        ("grep -l word docs/*.md | xargs cat", TEXT, "", "docs/*.md"),
        ("rg -l word docs | xargs cat", TEXT, "", "docs/**/*"),
        ('cat "docs/$topic.md"', TEXT, "", "docs/*.md"),
        ('cat "$NOTE"', TEXT, "", "**/*"),
        ('cat "$NOTE"', "", "", ""),
        ("case $x in a) cat a.md;; *) cat b.md | wc -l;; esac", TEXT, "", "a.md"),
        ("case $x in a) cat a.md;; esac", "", "", ""),
        ("find docs -name '*.md' | head", "docs/a.md", "", ""),
    ],
)
def test_where_only_some_of_the_files_can_have_been_shown_they_are_in_doubt(command, printed, shown, perhaps):
    assert decided(command, printed) == (shown, perhaps)


def test_the_summary_of_an_output_holds_none_of_the_files_text():
    output = summarise("echo START; cat a.md b.md", f"START\nsecret words\n{MISSING.format('b.md')}")
    assert (output.parts, output.errors) == (("START", 12), (MISSING.format("b.md").strip(),))
