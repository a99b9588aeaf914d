"""The class lists of public data sets, which `classes` and `colors` accept by name."""

from segviewer.model.config import ClassSpec

CITYSCAPES = (
    ("road", 7, "#804080"), ("sidewalk", 8, "#f423e8"), ("building", 11, "#464646"),
    ("wall", 12, "#66669c"), ("fence", 13, "#be9999"), ("pole", 17, "#999999"),
    ("traffic light", 19, "#faaa1e"), ("traffic sign", 20, "#dcdc00"),
    ("vegetation", 21, "#6b8e23"), ("terrain", 22, "#98fb98"), ("sky", 23, "#4682b4"),
    ("person", 24, "#dc143c"), ("rider", 25, "#ff0000"), ("car", 26, "#00008e"),
    ("truck", 27, "#000046"), ("bus", 28, "#003c64"), ("train", 31, "#005064"),
    ("motorcycle", 32, "#0000e6"), ("bicycle", 33, "#770b20"),
)  # fmt: skip
"""Name, label id and colour, in the order of the train ids."""

_VOC = (
    "background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair",
    "cow", "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa",
    "train", "tvmonitor",
)  # fmt: skip


def voc_color(index: int) -> str:
    """The index's bits are dealt out to red, green and blue, from their top bit down."""
    channels = (sum((index >> 3 * bit + c & 1) << 7 - bit for bit in range(3)) for c in range(3))
    return "#" + bytes(channels).hex()


STANDARD_CLASSES = {
    "voc": {at: ClassSpec(name, voc_color(at)) for at, name in enumerate(_VOC)},
    "cityscapes": {at: ClassSpec(name, color) for at, (name, _, color) in enumerate(CITYSCAPES)},
}
VOID_COLORS = {
    "voc": (voc_color(255),),
    "cityscapes": (
        "#000000", "#6f4a00", "#510051", "#faaaa0", "#e6968c", "#b4a5b4", "#966464", "#96785a",
        "#00005a", "#00006e",
    ),
}  # fmt: skip
