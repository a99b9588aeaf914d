"""What the built program runs."""

from segviewer.cli import main

main()
