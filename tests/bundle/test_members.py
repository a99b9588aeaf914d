"""Files of a bundle are read one by one, also by workers, with no new listing."""

import pickle
import zipfile

import psutil
import pytest

from segviewer.bundle import container
from segviewer.bundle.container import FolderWriter, PackWriter, ZipWriter, open_reader, read_member
from segviewer.bundle.schema import Mismatch

FILES = {"masks/ä.png": b"first" * 50, "table.csv": b"second" * 50, "empty": b""}
WRITERS = {"bundle": FolderWriter, "bundle.zip": ZipWriter, "bundle.h5": PackWriter}


def written(path, files):
    writer = WRITERS[path.name](path)
    for name, content in files.items():
        writer.write(name, content)
    writer.seal()
    writer.close()
    return path


def members_in(path):
    with open_reader(path) as reader:
        pass
    return {name: reader.member(name) for name in FILES}


def read_back(path, members):
    return {name: read_member(str(path), member) for name, member in members.items()}


@pytest.mark.parametrize("name", WRITERS)
def test_reading_lists_nothing(tmp_path, monkeypatch, name):
    path = written(tmp_path / name, FILES)
    members = members_in(path)
    monkeypatch.delattr(container, "open_reader")
    assert read_back(path, members) == FILES


@pytest.mark.parametrize("name", WRITERS)
def test_files_are_found_again_in_a_bundle_that_was_replaced(tmp_path, name):
    path = written(tmp_path / name, FILES)
    members = members_in(path)
    written(path, {"before the others": b"x" * 9000} | FILES)
    assert read_back(path, members) == FILES


@pytest.mark.parametrize("name", ["bundle.zip", "bundle.h5"])
def test_a_replaced_bundle_is_listed_once_and_may_have_lost_a_file(tmp_path, monkeypatch, name):
    path = written(tmp_path / name, FILES)
    members, listings = members_in(path), []
    written(path, {"before the others": b"x" * 9000} | FILES)
    monkeypatch.setattr(container, "open_reader", lambda at: listings.append(at) or open_reader(at))
    assert read_back(path, members) == FILES and listings == [path]
    written(path, {})
    with pytest.raises(Mismatch, match=r"table\.csv.*missing"):
        read_member(str(path), members["table.csv"])


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_from_another_program(tmp_path, method):
    path = tmp_path / "bundle.zip"
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in (FILES | {"checksums.json": b"{}"}).items():
            # Zip64 puts an extra field in the entry's own header that the directory lacks.
            with archive.open(f"folder/{name}", "w", force_zip64=True) as file:
                file.write(content)
    assert read_back(path, members_in(path)) == FILES


def test_a_damaged_or_removed_zip_names_the_file(tmp_path):
    path = written(tmp_path / "bundle.zip", FILES)
    path.write_bytes(path.read_bytes().replace(b"first", b"First", 1))
    member = members_in(path)["masks/ä.png"]
    with pytest.raises(Mismatch, match=r"masks/ä\.png.*CRC"):
        read_member(str(path), member)
    path.unlink()
    with pytest.raises(Mismatch, match=r"masks/ä\.png.*cannot be read"):
        read_member(str(path), member)


@pytest.mark.parametrize("name", WRITERS)
def test_a_worker_reads_without_a_listing_and_nothing_stays_open(tmp_path, monkeypatch, name):
    path = written(tmp_path / name, FILES)
    members = members_in(path)
    monkeypatch.delattr(zipfile, "ZipFile")
    assert read_back(path, pickle.loads(pickle.dumps(members))) == FILES
    assert str(path) not in [file.path for file in psutil.Process().open_files()]
