"""The pages of the window, put together from panels and listed in `gui.registry`."""
