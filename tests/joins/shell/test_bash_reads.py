import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from joins.paths import Glob
from joins.shell.reads import command_reads
from tests.support.shell import shown_files


def shown(command, *complaints):
    return [path.removeprefix("/work/") for path in command_reads(command, "/work", errors=complaints).shown]


SHOWING = {
    "cat a": "a",
    "cat -n a b a": "a b",
    "/bin/cat -- -a": "-a",
    "head -n 5 a; tail -n+2 b; head -c100 c; tail --lines 3 d; head -20 e": "a b c d e",
    "sed -n 1,80p a; sed -ne '5p' b; sed -n -e '1,$p' c; sed 10q d; sed s/x/y/ e": "a b c d e",
    "sed -n '/^## Rules/,/^## /p' a; sed -n '3{p;q}' b; sed -n \"${from},${to}p\" c": "a b c",
    "nl -ba a | sed -n '1,40p'": "a",
    "awk 'NR<=50' a; awk '{print NR\": \"$0}' b; awk -F: 'NR>=3 && NR<9 {print}' c": "a b c",
    "grep -n '' a": "a",
    "rg -n ^ a": "a",
    "cat a | grep -n ''": "a",
    "awk -F : -v n=3 'NR<=50' a": "a",
    "pandoc -t plain a": "a",
    "bat --style plain -r 1:9 a; less +G b": "a b",
    "cat a | head -n 3": "a",
    "cat a | tee copy | tr -d '\\r' | cut -c1-200": "a",
    "cat a | head b": "b",
    "cat a | cat - b": "a b",
    "cat < a; < b head -n 1": "a b",
    "cat a 2>/dev/null b 2>&1": "a b",
    "cat a >&2 | wc -l": "a",
    "cat a && cat b > c": "a",
    "cd notes && cat a && cd .. && cat b": "notes/a b",
    "(cd notes; cat a); cat b": "notes/a b",
    "{ cd notes; cat a; }; cat b": "notes/a notes/b",
    "cd notes | cat a": "a",
    "pushd notes >/dev/null; cat a; popd; cat b; cd x; cd -; cat c": "notes/a b c",
    "cd /etc; cat a ../b": "/etc/a /b",
    "cd; cat a $HOME/b ~/c": "~/a ~/b ~/c",
    "cat a || cat b": "a",
    "f=notes/; f+=a; cat $f": "notes/a",
    "f=a; f=b cat c; cat $f": "c a",
    "for f in b1 a; do [[ $f == b* ]] && continue; cat $f; done": "a",
    "while sleep 1; do cat a; break; done": "a",
    "awk -f print.awk 1 a; cat b": "b",
    "printf '%s\\n' a b | xargs cat": "a b",
    "false || cat a": "a",
    "for f in a b1; do [[ $f == b* ]] && continue; cat $f; done": "a",
    'for f in a b; do if [ "$f" != a ]; then cat $f; fi; done': "b",
    'for f in *; do [ "$f" = a ] && continue; cat "$f"; done': "*",
    "[[ $x =~ ^(a|b)$ ]] && cat a": "a",
    "cat a 2>/dev/null || cat notes/a 2>/dev/null || cat b": "a notes/a",
    '[ -z "$X" ] && exit 1; cat a': "a",
    "[ -f a ] && cat a || echo none": "a",
    "[[ -f a && -r a ]] && cat a": "a",
    "if [ ! -f a ]; then cat b; elif true; then cat a; else cat c; fi": "a",
    "if ! test -f a; then exit 1; fi; cat a": "a",
    "cd notes || exit 1; cat a; exit; cat b": "notes/a",
    'for f in a b; do echo "== $f"; cat "$f"; done': "a b",
    "for f in a b\ndo\n  [ -f $f.md ] || continue\n  head $f.md\ndone | head -n 99": "a.md b.md",
    "for f in a b; do cat $f; break; done": "a",
    'D=notes; export F=a; cat $D/$F "${D}/b"': "notes/a notes/b",
    'F="a b"; cat $F; G=(c d); cat "${G[@]}"': "a b c d",
    'cat "$(pwd)/a" $PWD/b': "a b",
    "cat notes/{a,b}.md p{08..10} {c,{d,e}}": "notes/a.md notes/b.md p08 p09 p10 c d e",
    "cat '{a,b}' {c}": "{a,b} {c}",
    "cat \\\n  a # b\ncat c#d": "a c#d",
    "cat <<EOF\ncat b\nEOF\ncat a": "a",
    "cat > c <<-'EOF'; cat a\n\tcat b; it's\n\tEOF": "a",
    "cat <<A <<B\ncat b\nA\ncat c\nB\ncat a": "a",
    "git commit -m \"$(cat <<'EOF'\nDon't (ever) cat b\nEOF\n)\" && cat a": "a",
    "bash <<'EOF'\ncat a\nEOF": "a",
    "bash -lc 'cd notes && cat a'; cat b": "notes/a b",
    "sh -c 'cat \"$1\"' _ a; eval cat b": "a b",
    "sudo -u me env LC_ALL=C timeout 5 cat a; LANG=C command cat b; time cat c": "a b c",
    'echo "$(cat a)" `cat b` "$(< c)"; x=$(cat d); printf "%s\\n" "$x"': "a b c d",
    "cat <(head a)": "a",
    'while IFS= read -r line; do echo "$line"; done < a': "a",
    "echo a b | xargs cat; echo c | xargs -I{} head {}": "a b c",
    'show() { head "$1"; }; show a': "a",
    "case $x in a|b) cat b;; *) cat c;; esac; n=$((1 + (2))); cat a": "a",
    "cat a & wait": "a",
}


@pytest.mark.parametrize(("command", "files"), SHOWING.items())
def test_a_reader_whose_output_reaches_the_agent_shows_its_files(command, files):
    assert shown(command) == files.split()


@pytest.mark.parametrize(
    "command",
    [
        "ls -l a; wc -l a; stat a; cp a b; git add a; rm a",
        "echo 'cat a'; echo cat a; # cat a",
        "grep cat a; grep -c '' a; rg -l . a",
        "cat a | wc -l",
        "cat a | grep word | head",
        "cat a | python3 x.py",
        "cat a | bash",
        "cat a > b; cat a >> b; cat a &>/dev/null; cat a 1>b; cat a 2>&1 >b",
        "cat a | head > b",
        "{ cat a; cat b; } > c; (cat a) | wc; for f in a; do cat $f; done > c",
        "exec > log; cat a",
        "cat >> a <<'EOF'\nA new line.\nEOF",
        "cat a <<EOF > b\nEOF",
        "sed -i s/x/y/ a; sed -i.bak -n p a; sed -Ei '' s/x/y/ a; sed --in-place p a",
        "sed -n /word/p a; sed -n '$=' a; sed -n 's/x/y/p' a; sed '/word/!d' a",
        "awk '/word/' a; awk 'END {print NR}' a; awk '{print $1}' a; awk '{print > \"b\"}' a",
        "head -n 0 a; tail -0 a; cat --help a",
        'x=$(cat a); curl -d "$(cat a)" host; diff <(cat a) b; wc -l < a',
        "cat $UNSET; cat notes/$NAME.md; cat $(git ls-files); cat /dev/null",
        "command -v cat a; type cat a; man cat a",
        "f() { cat a; }",
        "false && cat a; true || cat a",
        "ssh host cat a; docker exec box cat a",
        "ls notes/*.md | head -1 | xargs cat",
        "find . -name '*.md' -mtime -1 -exec cat {} +",
        "cat 'a",
    ],
)
def test_naming_searching_writing_or_swallowing_a_file_shows_nothing(command):
    assert shown(command) == []


def test_quotes_keep_a_name_whole():
    assert shown("""cat 'a b' "c d" e\\ f "it's" 'x'y"z" '$HOME'""") == ["a b", "c d", "e f", "it's", "xyz", "$HOME"]


def test_the_known_end_of_a_path_is_kept_and_left_unresolved():
    assert list(shown_files('cat "$PROJECT/notes/a"; cd "$OTHER" && cat x/b', "/work")) == ["notes/a", "x/b"]


@pytest.mark.parametrize(
    ("command", "cwd", "pattern"),
    [
        ("cat notes/*.md", "/work", "/work/notes/*.md"),
        ('for f in notes/a?.md; do cat "$f"; done', "/work", "/work/notes/a?.md"),
        ("cat 'x*'/[ab].md", "/app/[id]", "/app/[[]id]/x[*]/[ab].md"),
        ("ls notes/*.md | xargs head", "/work", "/work/notes/*.md"),
        ("find notes -type f -name '*.md' -exec cat {} \\;", "/work", "/work/notes/**/*.md"),
        ("cat $(find . -name a.md)", "/work", "/work/**/a.md"),
    ],
)
def test_a_wildcard_comes_back_as_a_glob(command, cwd, pattern):
    assert [(type(path), path) for path in shown_files(command, cwd)] == [(Glob, pattern)]


def test_a_quoted_wildcard_and_a_bracketed_folder_stay_literal():
    found = shown_files("cat '*.md' \\? a", "/app/[id]")
    assert [(type(path), path) for path in found] == [(str, f"/app/[id]/{name}") for name in ("*.md", "?", "a")]


@pytest.mark.parametrize(
    ("command", "complaint", "files"),
    [
        ("cat x/a a; true", "cat: x/a: No such file or directory", "a"),
        ("cat x/a a; true", "cat: a: Permission denied", "x/a"),
        ("head a b; true", "head: cannot open 'a' for reading: No such file or directory", "b"),
        ("sed -n p a b; true", "sed: can't read a: No such file or directory", "b"),
        ("cat 'a b' b; true", "cat: 'a b': No such file or directory", "b"),
        ("awk 1 a; cat b", "awk: cannot open a (No such file or directory)", "b"),
        ("cat a || cat b", "cat: a: No such file or directory", "b"),
        ("cat a && cat b; cat c", "cat: a: No such file or directory", "c"),
        ("cat a || (cd x && cat a)", "cat: a: No such file or directory", "x/a"),
        ("cd x; cat a", "bash: line 1: cd: x: No such file or directory", "a"),
        ("cat < a; cat b", "bash: a: No such file or directory", "b"),
        ("cat ~/a $D/b c; true", "cat: /home/me/a: No such file or directory", "b c"),
    ],
)
def test_a_file_that_was_complained_of_was_not_shown(command, complaint, files):
    assert shown(command, complaint) == files.split()


@pytest.mark.parametrize(
    "rest",
    [
        "(" * 5000,
        "echo " + "$(" * 5000,
        "cat " + "{a,b}" * 60,
        "f() { f; f; }; f",
        "x=ab; " + "x=$x$x; " * 200,
        "for a in {1..200}; do for b in {1..200}; do for c in {1..200}; do :; done; done; done",
        "x='eval $x'; eval $x",
        "sudo " * 5000,
        "echo \x051\x06 \x0599\x06 \ud800",
    ],
    ids=lambda rest: ascii(rest[:20]),
)
def test_what_cannot_be_followed_ends_the_reading_and_keeps_what_came_before(rest):
    assert shown(f"cat a\n{rest}") == ["a"]


PIECES = [
    *shlex.split("cat a b cd | && || ; ( ) { } < > <<E E $ $( for in do done if then fi -c sh gc"),
    *"\n'\"`\\*,=",
]


@given(st.lists(st.sampled_from([*PIECES, " ", " "]), max_size=30).map("".join), st.booleans())
def test_no_text_raises_or_yields_a_path_with_control_characters(text, powershell):
    paths = shown_files(f"cat {text}", "/work", powershell=powershell)
    assert all(path.replace("\n", "").isprintable() for path in paths)
