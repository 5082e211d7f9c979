import base64

import pytest

from joins.paths import Glob
from joins.shell.reads import command_reads
from tests.support.shell import shown_files


def shown(command, *complaints, powershell=True):
    paths = command_reads(command, "C:\\work", powershell=powershell, errors=complaints).shown
    return [path.removeprefix("C:/work/") for path in paths]


SHOWING = {
    r"Get-Content notes\a.md": "notes/a.md",
    r"gc .\a; TYPE b; cat D:\c": "a b D:/c",
    "type a": "a",
    "Get-Content -Raw a; Get-Content -Encoding UTF8 -Path b -TotalCount 20; gc -Tail 5 c; gc -Path:d": "a b c d",
    "Get-Content -LiteralPath 'x/[id]/a'": "x/[id]/a",
    "Get-Content a, 'b',\"c\"": "a b c",
    "Get-Content a |\n  Select-Object -Skip 3 -First 9 | Out-String": "a",
    "Get-Content a 2>$null; Get-Content b 2>&1": "a b",
    '(Get-Content a)[0..9]; (gc b) -join "`n"': "a b",
    "$lines = Get-Content a; $lines[0..9]": "a",
    "$i=0; Get-Content a | ForEach-Object { $i++; '{0}: {1}' -f $i, $_ }": "a",
    "$d='notes'; gc \"$d\\a\"; gc (Join-Path $d 'b'); gc $env:USERPROFILE\\c": "notes/a notes/b ~/c",
    "Set-Location notes; gc a; Push-Location ..\\x; gc b; Pop-Location; gc c": "notes/a x/b notes/c",
    "foreach ($f in 'a','b') { Write-Host $f; Get-Content $f }": "a b",
    "@('a', 'b') | % { gc $_ }": "a b",
    "if (Test-Path a) { gc a } else { gc b }": "a",
    "if (-not (Test-Path a)) { gc b }\nelse { gc a }": "a",
    "try { gc a } catch { gc b }": "a",
    "[System.IO.File]::ReadAllText('a', [Text.Encoding]::UTF8)": "a",
    "[Console]::OutputEncoding = [Text.Encoding]::UTF8; gc a": "a",
    "cmd /c type a; bash -c 'head b'; sed -n '1,9p' c": "a b c",
    "<# gc b #> gc a # gc c": "a",
}


@pytest.mark.parametrize(("command", "files"), SHOWING.items())
def test_powershell_readers_show_their_files(command, files):
    assert shown(command) == files.split()


@pytest.mark.parametrize(
    "command",
    [
        "Get-Content a | Measure-Object -Line; gc a | Select-String word; gc a | Where-Object { $_ -match 'x' }",
        "Get-Content a | Set-Content b; gc a | Out-File b; gc a | Out-Null; gc a > b; gc a *> b",
        "$text = Get-Content a; $text.Length; Write-Output $text.Count",
        '$text = Get-Content a; "lines: $($text.Count)"',
        "(Get-Content a).Count; (gc a) -match 'word'; Write-Host (gc a).Length",
        "(Get-Content a) -replace 'x', 'y' | Set-Content a",
        "$t = Get-Content a -Raw; [IO.File]::WriteAllText('b', $t)",
        "Get-Content a | ForEach-Object { if ($_ -match 'word') { $_ } }",
        "Write-Output 'Get-Content a'; Test-Path a; Get-Item a",
        "Set-Content b @'\ngc a\n'@",
        "function Show { gc a }",
        "gc a -TotalCount 0",
    ],
)
def test_powershell_that_counts_searches_or_writes_shows_nothing(command):
    assert shown(command) == []


@pytest.mark.parametrize(
    "command",
    [r"gc 'notes\*.md'", "Get-ChildItem notes -Filter *.md | Get-Content", r"ls notes\*.md | % { gc $_.FullName }"],
)
def test_powershell_wildcards_work_inside_quotes_too(command):
    assert [(type(path), path) for path in shown_files(command, "C:/w", powershell=True)] == [(Glob, "C:/w/notes/*.md")]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (
            "powershell -NoProfile -ExecutionPolicy Bypass -Command \"Get-Content 'notes\\a' | select -First 5\"",
            ["notes/a"],
        ),
        ("pwsh.exe -c gc a | head", ["a"]),
        ("powershell -Command 'gc a' | wc -l", []),
        ("powershell -File show.ps1 gc a", []),
        (f"powershell -enc {base64.b64encode('gc a'.encode('utf-16-le')).decode()}", ["a"]),
        ("cmd /c type 'my notes\\a'", ["my notes/a"]),
        ('cmd.exe //c "cd /d D:\\x && type a b 2>nul | more"', ["D:/x/a", "D:/x/b"]),
        ('cmd /c "type a > b & type a | findstr x & type nul"', []),
        ("cat /d/x/a 'D:\\x\\b'", ["D:/x/a", "D:/x/b"]),
    ],
)
def test_windows_shells_are_followed_from_bash(command, files):
    assert shown(command, powershell=False) == files


def test_powershell_complains_with_the_full_path():
    complaint = r"Get-Content : Cannot find path 'C:\work\notes\a' because it does not exist."
    assert shown(r"gc notes\a; gc b", complaint) == ["b"]
