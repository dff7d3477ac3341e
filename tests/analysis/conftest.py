import pytest
from analysis.synthetic import write_run

from twagents.analysis import load


@pytest.fixture
def results_of(tmp_path):
    return lambda *records, **options: load(
        write_run(tmp_path / "run", [trace for each in records for trace in each], **options)
    )
