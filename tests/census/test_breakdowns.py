import zipfile

import pytest

from reports.results.groups import MOST_GROUPS, OTHERS
from tests.support.claude import Chat
from tests.support.studies import census, frozen_from, remote


def worker(name, prompts, opens, team="", **options):
    """Every pointer is relevant, and the first `opens` are opened."""
    chat = Chat(name, **options)
    for number in range(prompts):
        note = f"{name}{number}"
        chat.fire(f"About {note}", f"{note}.md", team=team)
        (chat.read(f"{chat.cwd}/{note}.md") if number < opens else chat).say()
    return chat


@pytest.fixture
def team(tmp_path, server):
    sessions = [
        worker("a", 4, 4, "zebras", cwd="/secret-shop", version="2.1.358"),
        worker("b", 2, 1, "aardvarks", cwd="/secret-shop", version="2.1.300"),
        worker("c", 12, 3, "aardvarks", cwd="/hidden-blog", version="2.1.300"),
    ]
    study = frozen_from(tmp_path, *sessions, protocol='[log]\ngroups = ["team"]')
    study.judge(remote(server))
    return study


def opened_by(study, by):
    names = study.state().groups.names.get(by)
    breakdown = next(breakdown for breakdown in study.report().breakdowns if breakdown.by == by)
    rates = {group.group: group.find("relevant_opened_any", "all") for group in breakdown.groups}
    return {names[group] if names and group >= 0 else group: (rate.k, rate.n) for group, rate in rates.items()}


def test_a_rate_is_counted_in_each_group(team):
    assert opened_by(team, "project") == {"/secret-shop": (5, 6), "/hidden-blog": (3, 12)}
    assert opened_by(team, "client_version") == {"2.1.358": (4, 4), "2.1.300": (4, 14)}
    assert opened_by(team, "column_1") == {"zebras": (4, 4), "aardvarks": (4, 14)}
    assert opened_by(team, "session_length") == {0: (1, 2), 1: (4, 4), 2: (3, 12)}


def test_a_grouping_in_which_the_rows_do_not_differ_is_left_out(team):
    assert {"model", "snapshot"}.isdisjoint(breakdown.by for breakdown in team.report().breakdowns)
    refused = census("breakdown", "model", "--study", team.path)
    assert (refused.returncode, "client-version, team, project, session-length" in refused.stderr) == (2, True)


def test_a_row_belongs_to_the_first_snapshot_that_holds_it(tmp_path, server):
    first = worker("a", 3, 3)
    frozen_from(tmp_path, first, name="monday")
    study = frozen_from(tmp_path, first, worker("b", 5, 1), name="tuesday")
    study.judge(remote(server))
    assert opened_by(study, "snapshot") == {"monday": (3, 3), "tuesday": (1, 5)}


def test_groups_stand_in_the_order_of_their_names_and_small_ones_are_marked(team):
    shown = census("breakdown", "team", "--rate", "opened", "--study", team.path).stdout
    assert shown.index("aardvarks") < shown.index("zebras")
    assert "too few to rely on" in shown


def test_the_smallest_of_very_many_groups_are_taken_together(tmp_path, server):
    sessions = [worker(f"s{at}x", 2 if at < MOST_GROUPS else 1, 1, f"team{at}") for at in range(MOST_GROUPS + 3)]
    study = frozen_from(tmp_path, *sessions, protocol='[log]\ngroups = ["team"]')
    study.judge(remote(server))
    rates = opened_by(study, "column_1")
    assert (len(rates), rates[OTHERS]) == (MOST_GROUPS + 1, (3, 3))


def test_no_name_of_a_group_is_published(team, tmp_path):
    team.bundle(tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as bundle:
        everything = b"".join(map(bundle.read, bundle.namelist()))
    assert [name for name in (b"secret-shop", b"zebras", b"2.1.300") if name in everything] == []
    assert "zebras" in (team.path / "reports/report.html").read_text(encoding="utf-8")
