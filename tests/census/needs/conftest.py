import pytest

from tests.support.studies import frozen_from, remote


@pytest.fixture
def judged(tmp_path, server):
    def judged(*sessions, **options):
        study = frozen_from(tmp_path, *sessions, log=False, catalogue=True, **options)
        return study, study.run(options=remote(server)).results

    return judged
