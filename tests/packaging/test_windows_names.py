import re
import shutil
import sys
import zipfile

import pytest

from tests.bundle.handling import export
from tests.corpora import write_corpus

HOSTILE_IDS = [
    *("CON", "nul", "aux.txt", "COM1", "LPT¹", "CONIN$", "C:", "a:stream", "back\\slash"),
    *('<>"|?*', "dot.", "space ", "tab\there", "Twin", "twin", "猫", "🙂", "x" * 240),
]
FORBIDDEN = re.compile(r'[<>:"\\|?*\x00-\x1f]|[. ]$')
DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\..*)?", re.IGNORECASE)
# Of the 260 characters that a path may have, this leaves half for the bundle's own place.
LONGEST_PATH = 130


@pytest.mark.skipif(sys.platform != "linux", reason="the corpus needs such names for its own files")
def test_every_name_in_a_bundle_is_valid_on_windows(tmp_path):
    corpus = write_corpus(tmp_path / "corpus")
    for case_id in HOSTILE_IDS:
        for source in ("images", "reference", "raw", "test"):
            shutil.copy(corpus / source / "better.png", corpus / source / f"{case_id}.png")
    with zipfile.ZipFile(export(corpus, tmp_path / "b.zip", masks=True, visuals="all")) as bundle:
        paths = bundle.namelist()
    photos = [path for path in paths if path.endswith("/photo.png")]
    assert len(photos) == len([*(corpus / "images").iterdir()])
    assert len({path.casefold() for path in paths}) == len(paths)
    for path in paths:
        assert len(path) <= LONGEST_PATH
        for name in path.split("/"):
            assert name and not FORBIDDEN.search(name) and not DEVICE.fullmatch(name), path
