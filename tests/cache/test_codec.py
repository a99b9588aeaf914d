"""The codec of the cache's pixels."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from segviewer.pixels.codec import pack, unpack

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=40)
LAYERS = arrays(np.uint8, SHAPES, elements=st.integers(0, 1)) | arrays(
    st.sampled_from([np.uint8, np.uint16, np.uint32, np.float32, np.float64]), SHAPES
)


@given(LAYERS, st.booleans())
@example(np.pad(np.eye(300, dtype=np.uint8), ((3, 9), (21, 2))), False)
def test_packing_loses_nothing(pixels, transposed):
    pixels = pixels.T if transposed else pixels
    unpacked = unpack(pack(pixels))

    assert (unpacked.dtype, unpacked.shape) == (pixels.dtype, pixels.shape)
    assert unpacked.tobytes() == pixels.tobytes()
    with pytest.raises(ValueError, match="read-only"):
        unpacked[0, 0] = 1
