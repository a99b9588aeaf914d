"""The paper figure: cases by stages, with close-ups. Only `drawing` imports matplotlib."""
