"""The window. All Qt lives here; `display` alone may be imported without it."""
