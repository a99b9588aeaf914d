"""The former home of `segviewer.pixels.channels`."""

from segviewer.pixels.channels import at_least, distinct, listed, parse_color

__all__ = ["at_least", "distinct", "listed", "parse_color"]
