"""Files whose stored values are not the values that an image viewer shows."""

import builtins
import io

import numpy as np
import pytest
import tifffile
from PIL import Image

import segviewer
from tests.corpora import save

TRUTH = np.array([[0, 1, 1, 1, 0, 0]], np.uint8)
PREDICTION = np.array([[0, 1, 1, 0, 0, 1]], np.uint8)


def scores(root, config=""):
    (root / "segviewer.toml").write_text(config, "utf-8")
    with segviewer.open(root, jobs=1) as workspace:
        return workspace.score()


def geotiff(path, values, nodata):
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, values, extratags=[(42113, "s", 0, nodata, True)])


def pgm(path, values, largest):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(f"P5 {len(values)} 1 {largest} ".encode() + bytes(values))


def test_a_boolean_tiff_is_not_inverted(tmp_path):
    save(tmp_path / "reference/a.png", TRUTH * 255)
    (tmp_path / "test").mkdir()
    tifffile.imwrite(tmp_path / "test/a.tif", PREDICTION.astype(bool))
    assert scores(tmp_path).means("test")["iou"] == 2 / 4


def test_narrow_ids_are_ids_and_narrow_levels_are_levels(tmp_path):
    pgm(tmp_path / "test/a.pgm", [0, 1, 2, 3], largest=3)
    save(tmp_path / "reference/a.png", np.array([[0, 1, 2, 3]], np.uint8))
    assert scores(tmp_path, 'task = "labels"').means("test")["miou"] == 1
    save(tmp_path / "reference/a.png", np.array([[0, 85, 170, 255]], np.uint8))
    assert scores(tmp_path, 'task = "matte"').means("test")["sad"] == 0
    save(tmp_path / "reference/a.png", np.array([[0, 0, 255, 255]], np.uint8))
    soft = 'task = "mask"\n[stages]\ntest = { path = "test", threshold = 0.5 }'
    assert scores(tmp_path, soft).means("test")["iou"] == 1


@pytest.mark.parametrize(("dtype", "nodata"), [("i2", "-9999"), ("f4", "nan"), ("f4", "-3.4e38")])
def test_nodata_that_can_be_no_id_is_ignored(tmp_path, dtype, nodata):
    truth = TRUTH.astype(dtype)
    truth[0, -1] = float(nodata)
    geotiff(tmp_path / "reference/a.tif", truth, nodata)
    save(tmp_path / "test/a.png", PREDICTION)
    assert scores(tmp_path, 'task = "mask"').means("test")["iou"] == 2 / 3
    labels = scores(tmp_path, 'task = "labels"\n[protocol]\nignore = 255')
    assert labels.means("test")["pixel_accuracy"] == 4 / 5


def test_nodata_that_may_be_a_class_is_named_and_its_remedy_works(tmp_path):
    geotiff(tmp_path / "reference/a.tif", np.array([[0, 1, 1, 1, 0, 9]], np.uint8), "9")
    save(tmp_path / "test/a.png", PREDICTION)
    config = 'task = "labels"\nreference = {{ path = "reference"{} }}\n[protocol]\nignore = 255'
    [problem] = [p for p in scores(tmp_path, config.format("")).problems if "nodata" in p.cause]
    assert problem.suspect and "`ignore = 9`" in problem.remedy
    settled = scores(tmp_path, config.format(", ignore = 9"))
    assert not settled.problems and settled.means("test")["pixel_accuracy"] == 4 / 5


@pytest.mark.parametrize("shape", [(30000, 20000), (15000, 15000), (600, 1000, 1000)])
def test_an_array_past_a_limit_is_refused_without_being_read(tmp_path, monkeypatch, shape):
    for folder in ("reference", "test"):
        save(tmp_path / folder / "a.png", TRUTH)
    save(tmp_path / "reference/b.png", TRUTH)
    np.lib.format.open_memmap(tmp_path / "test/b.npy", "w+", np.float32, shape)
    sizes_read, real_open = [], open

    class Watched(io.FileIO):
        def read(self, size=-1):
            sizes_read.append(size)
            return super().read(1000 if size < 0 else size)

    def watching(path, *arguments, **options):
        if str(path).endswith(".npy"):
            return Watched(path)
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(builtins, "open", watching)
    [problem] = scores(tmp_path, 'task = "mask"').problems
    assert "over the limit" in problem.cause
    assert 0 < min(sizes_read) <= max(sizes_read) < 10_000


def test_a_photo_of_eight_bands_is_shown_and_exported_with_the_chosen_ones(tmp_path):
    root = tmp_path / "corpus"
    for folder, mask in {"reference": TRUTH, "raw": PREDICTION, "test": TRUTH}.items():
        save(root / folder / "a.png", mask)
    photo = np.zeros((1, 6, 8), np.uint16)
    photo[..., 7] = 2047
    (root / "images").mkdir()
    tifffile.imwrite(root / "images/a.tif", photo, photometric="minisblack", planarconfig="contig")
    [problem] = scores(root).problems
    assert "8 bands" in problem.cause and "`bands" in problem.remedy

    assert not scores(root, 'images = { path = "images", bands = [1, 8, 1] }').problems
    with segviewer.open(root, jobs=1) as workspace:
        assert workspace.export(tmp_path / "bundle", visuals="all").ok
    [view] = (tmp_path / "bundle").glob("visuals/*/photo-view.png")
    assert np.asarray(Image.open(view))[0, 0].tolist() == [0, 255, 0]
