"""What keys, menus and buttons do: one module for each topic, listed in `gui.registry`."""
