"""Codex 0.144 and 0.145 run their tools from JavaScript, and store only the program and what it printed."""

import json

import pytest

from frozen.events import Call
from joins.clients.codex.scripts import UNKNOWN, calls_in
from joins.sessions.turns import turn_contexts
from tests.support.codex import Rollout

DONE, TEXT = "Script completed\nWall time 0.1 seconds\nOutput:\n", "# A\nThe text of a note.\n"
CAT = 'const r = await tools.exec_command({cmd: "cat a.md", workdir: "/work/notes"});'
BOTH = 'const rs = await Promise.all(["b", "a"].map(n => tools.exec_command({cmd: `cat notes/${n}.md`})));'


def ran(rollout, program, *printed, header=DONE):
    call = f"call-{len(rollout.rows)}"
    rollout.add("response_item", type="custom_tool_call", name="exec", call_id=call, input=program)
    return rollout.add("response_item", type="custom_tool_call_output", call_id=call, output=blocks(header, *printed))


def blocks(*texts):
    return [{"type": "input_text", "text": text} for text in texts]


@pytest.mark.parametrize(
    ("program", "commands"),
    [
        (r"""await tools.exec_command({"cmd": "sed -n '1,9p' \"a b\"\n", max: 10})""", ["sed -n '1,9p' \"a b\"\n"]),
        ("const f = 'a'\nconst cmd = 'cat ' + f + `.md`\ntext(await tools.exec_command({cmd}))", ["cat a.md"]),
        ("const c = [['x', 'ls'], ['y', 'pwd']]; c.map(async ([n, cmd]) => tools.exec_command({cmd}))", ["ls", "pwd"]),
        ("for (const o of [{c: 'ls'}, {c: 'pwd'}]) await tools.exec_command({cmd: o.c});", ["ls", "pwd"]),
        ("for (const cmd of ['ls']) {} const cmd = 'pwd'; tools.exec_command({cmd})", ["pwd"]),
        ("tools.exec_command({cmd: 'echo ' + JSON.stringify('a b')})", ['echo "a b"']),
        ("tools.exec_command({cmd: 'cat ' + load('f').trim()})", [f"cat {UNKNOWN}"]),
        (r"tools.exec_command({cmd: 'echo \ud83d\ude00'})", ["echo 😀"]),
        ("// tools.exec_command({cmd: 'ls'})\ntext('tools.exec_command({cmd: 1})'.replace(/'/g, ''))", []),
    ],
)
def test_the_commands_of_a_script(program, commands):
    assert [call.given["cmd"] for call in calls_in(program)] == commands


@pytest.mark.parametrize(
    ("program", "printed", "expected"),
    [
        (f"{CAT} text(r.output)", [TEXT], "opened"),
        (f"{CAT} text(r)", [json.dumps({"exit_code": 0, "output": TEXT})], "opened"),
        (f"{CAT} text(r.output); text(`exit=${{r.exit_code}}`)", [TEXT, "exit=0"], "opened"),
        (f"{CAT} text(r.output)", ["cat: a.md: No such file or directory\n"], "unopened"),
        (f"{CAT} text(r)", [json.dumps({"exit_code": 1, "output": ""})], "unopened"),
        (f"{CAT} text(`exit=${{r.exit_code}}`)", ["exit=0"], "unopened"),
        (f"{BOTH} rs.forEach(r => text(r.output))", ["", TEXT], "opened"),
        (f"{BOTH} rs.forEach(r => text(r.output))", [TEXT, ""], "unopened"),
        (f"{BOTH} rs.forEach(r => text(r.output))", [f"{TEXT}…900 tokens truncated…{TEXT}"], "unknown"),
        ("text((await tools.exec_command({cmd: load('c')})).output)", [TEXT], "unknown"),
        ("const {exec_command: run} = tools; text(await run({cmd: 'ls'}))", [TEXT], "unknown"),
        ("await tools.exec_command({cmd: 'ls', [[", [TEXT], "unknown"),
    ],
)
def test_what_a_script_printed_decides_what_it_showed(join, program, printed, expected):
    (outcome,) = join(ran(Rollout().fire("go", "notes/a.md"), program, *printed).say())
    assert ("unknown" if outcome.unknown else "opened" if outcome.opened else "unopened") == expected


def test_a_slow_scripts_output_comes_with_a_later_wait(join):
    running = "Script running with cell ID 7\nWall time 10.0 seconds\nOutput:\n"
    rollout = ran(Rollout().fire("go", "notes/a.md"), f"{CAT} text(r.output)", header=running)
    assert join(rollout.say())[0].opened == ()
    assert join(rollout.call("wait", {"cell_id": "7"}, blocks(DONE, TEXT)))[0].opened == (0,)


def test_a_scripts_commands_and_patches_are_acts(read):
    patch = json.dumps("*** Begin Patch\n*** Update File: /work/a.go\n+x\n*** End Patch")
    rollout = ran(Rollout().prompt("go"), f"const patch = {patch}; text(await tools.apply_patch(patch));", "{}")
    ran(rollout, "text(await tools.exec_command({cmd: 'git commit -m x'}))", "done")
    (context,) = turn_contexts(read(rollout)["c"], ["/work"]).values()
    assert list(map(str, context.acts)) == ["edited a.go", "ran git commit"]


@pytest.mark.parametrize("command", ["'ls'", "load('c')"])
def test_a_command_that_an_item_repeats_counts_once(read, command):
    rollout = Rollout(items=True).prompt("go")
    ran(rollout, f"text(await tools.exec_command({{cmd: {command}}}))", "a.md")
    rollout.item("CommandExecution", command=["/bin/bash", "-c", "ls"], exit_code=0, aggregated_output="a.md")
    assert [event.unreadable for event in read(rollout)["c"].events if type(event) is Call] == [False]
