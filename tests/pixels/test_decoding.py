"""Masks are read by their stored values, and photos as they should look."""

import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from segviewer.pixels.decode import decode_raster
from segviewer.pixels.photos import decode_photo, read_photo_header
from segviewer.support.errors import InputError

IDS = np.tile(np.array([0, 1, 2, 3], np.uint8), (20, 6))
RAMP = np.tile(np.linspace(0, 1, 24), (20, 1))


def tiff(values, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, values, **options)
    return file.getvalue()


def by_pillow(image, format="TIFF", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def grey_png(values, bits):
    def chunk(kind, content):
        checksum = struct.pack(">I", zlib.crc32(kind + content))
        return struct.pack(">I", len(content)) + kind + content + checksum

    packed = np.packbits(np.unpackbits(values[..., None], axis=2)[..., -bits:].reshape(20, -1), 1)
    rows = b"".join(b"\0" + row.tobytes() for row in packed)
    header = struct.pack(">IIBBBBB", 24, 20, bits, 0, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


STORED = {
    "boolean TIFF": (tiff(IDS > 1), IDS > 1),
    "min-is-white TIFF": (tiff(IDS, photometric="miniswhite"), IDS),
    "fax TIFF": (by_pillow(Image.fromarray(IDS > 1), compression="group4"), IDS > 1),
    "LZW TIFF": (by_pillow(Image.fromarray(IDS), compression="tiff_lzw"), IDS),
    "int64 TIFF": (tiff(IDS.astype(np.int64)), IDS),
    "big-endian tiled TIFF": (tiff(IDS.astype(">u2"), tile=(16, 16), bigtiff=True), IDS),
    "2-bit PNG": (grey_png(IDS, 2), IDS),
    "4-bit PNG": (grey_png(IDS, 4), IDS),
    "PGM": (b"P5\n# 9 9 9\n24 20\n3\n" + IDS.tobytes(), IDS),
    "text PGM": (b"P2 24 20 20 " + " ".join(map(str, IDS.ravel())).encode(), IDS),
    "deep PGM": (b"P5 24 20 1000 " + IDS.astype(">u2").tobytes(), IDS),
}


@pytest.mark.parametrize("name", STORED)
def test_a_mask_has_its_stored_values(name):
    data, expected = STORED[name]
    assert np.array_equal(decode_raster(data).values, expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_as_pillow_turns_it(orientation):
    values = np.arange(480, dtype=np.uint16).reshape(20, 24)
    data = tiff(values, extratags=[(274, "H", 1, orientation, True)], compression="zlib")
    expected = np.asarray(Image.open(io.BytesIO(data)))
    assert np.array_equal(decode_raster(data).values, expected)
    header = read_photo_header(data)
    assert (header.height, header.width) == expected.shape


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "LA", "CMYK"])
def test_an_ordinary_tiff_photo_looks_as_in_pillow(mode):
    noise = np.random.default_rng(0).integers(0, 256, (20, 24, 3), np.uint8)
    image = Image.fromarray(noise).convert(mode)
    assert np.array_equal(decode_photo(by_pillow(image)), image.convert("RGB"))


def banded(count, dtype, top):
    """The second band falls from left to right, and every other one rises."""
    bands = [RAMP[:, ::-1] if number == 2 else RAMP for number in range(1, count + 1)]
    return np.rint(np.dstack(bands) * top).astype(dtype)


LAYOUTS = {
    "interleaved": lambda v: tiff(v, photometric="minisblack", planarconfig="contig"),
    "planar": lambda v: tiff(v.transpose(2, 0, 1), photometric="minisblack", planarconfig=2),
    "pages": lambda v: tiff(v.transpose(2, 0, 1), photometric="minisblack"),
    "last axis": lambda v: tiff(v, photometric="minisblack"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [3, 4, 8])
@pytest.mark.parametrize(("dtype", "top"), [("u1", 255), ("u2", 2047), ("i2", 900), ("f4", 4000)])
def test_a_photo_of_many_bands_is_shown_with_a_choice_of_bands(layout, count, dtype, top):
    data = LAYOUTS[layout](banded(count, dtype, top))
    header = read_photo_header(data)
    assert (header.width, header.height, header.bands) == (24, 20, count)
    assert header.has_unshown_bands == (count > 3)
    assert decode_photo(data)[0, -1].tolist() == [255, 0, 255]
    assert decode_photo(data, bands=(2, count, 1))[0, -1].tolist() == [0, 255, 255]
    with pytest.raises(InputError, match=f"bands run from 1 to {count}"):
        decode_photo(data, bands=(9,))


def test_11_bit_colour_in_a_16_bit_png_is_stretched():
    data = cv2.imencode(".png", banded(3, "u2", 2047))[1].tobytes()
    assert decode_photo(data)[0, -1].tolist() == [255, 0, 255]
    assert np.array_equal(decode_photo(data, as_in_bundle_1=True), Image.open(io.BytesIO(data)))


def test_missing_data_plays_no_part_in_the_stretch():
    values = np.array([[-9999, 100, 150, 200]], np.int16)
    data = tiff(values, extratags=[(42113, "s", 0, "-9999", True)])
    assert decode_photo(data)[0, :, 0].tolist() == [0, 0, 128, 255]
    assert decode_raster(data).nodata == -9999


def test_a_stack_of_slices_is_refused():
    stack = tiff(np.stack([IDS] * 5), imagej=True, metadata={"axes": "ZYX"})
    for read in (decode_raster, decode_photo):
        with pytest.raises(InputError, match="5 pages; volumes"):
            read(stack)


def test_a_tiff_that_is_cut_short_is_refused():
    with pytest.raises(InputError, match="cut short"):
        decode_raster(tiff(IDS, compression="packbits")[:-40])


def test_pillows_own_limit_is_neither_changed_nor_applied():
    program = """
import io, warnings
from PIL import Image
import numpy, cv2, h5py
Image.MAX_IMAGE_PIXELS = 10
filters = [each for each in warnings.filters if "PIL" in each[2].__module__]
import segviewer.workspace.evaluation
from segviewer.pixels.decode import decode_raster
file = io.BytesIO()
Image.new("L", (30, 30)).save(file, "PNG")
assert decode_raster(file.getvalue()).values.shape == (30, 30)
assert Image.MAX_IMAGE_PIXELS == 10
assert filters == [each for each in warnings.filters if "PIL" in each[2].__module__]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_grey_png_with_a_wrong_checksum_is_read_as_pillow_reads_it(capfd):
    data = bytearray(grey_png(IDS, 8))
    data[data.index(b"IEND") - 5] ^= 0xFF
    assert np.array_equal(decode_raster(bytes(data)).values, IDS)
    assert capfd.readouterr().err == ""


def test_a_grey_png_that_is_cut_short_is_refused(capfd):
    noise = np.random.default_rng(0).integers(0, 256, IDS.shape, np.uint8)
    with pytest.raises(InputError, match="truncated"):
        decode_raster(grey_png(noise, 8)[:-200])
    assert capfd.readouterr().err == ""
