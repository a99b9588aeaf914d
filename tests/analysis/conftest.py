import json

import pytest

import segviewer
from tests.bundle.handling import document, export


@pytest.fixture
def decided(cli, tmp_path):
    """A corpus's gates, once the command, Python and a verified bundle are seen to agree."""

    def decide(corpus):
        run = cli("gate", corpus, "--json")
        found = json.loads(run.out)
        assert run.code == (0 if found["verdict"] == "PASS" else 1)
        with segviewer.open(corpus) as workspace:
            assert workspace.score().gate() == found["verdict"]
        stated = document(export(corpus, tmp_path / "bundle", force=True) / "aggregate.json")
        assert (stated["gate_verdict"], stated["gates"]) == (found["verdict"], found["gates"])
        return found

    return decide
