"""The state that panels share. Panels talk to it, never to each other."""
