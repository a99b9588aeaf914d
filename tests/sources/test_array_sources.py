"""Array files serve the other formats as image files do."""

import numpy as np

from tests.sources.model_output import ious, square


def test_cityscapes_label_ids_in_an_array_become_train_ids(folder):
    folder.write({"gt/a.npy": np.array([[7, 26, 1]], np.uint8)})
    assert folder.open('reference = { path = "gt", format = "cityscapes" }').rows() == [
        [0, 13, 255]
    ]


def test_an_array_gives_its_size_to_shapes_that_state_none(folder):
    outline = "0 0.125 0.17 0.125 0.55 0.41 0.55 0.41 0.17"
    assert ious(folder.write({"reference/a.npy": square(), "test/a.txt": outline}).open()) == [1]
