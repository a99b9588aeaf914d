"""The precision at which measured floats are kept."""


def nine_digits(value: float) -> float:
    """`value` to nine significant digits, which hides last-bit differences between machines."""
    return float(f"{value:.8e}")
