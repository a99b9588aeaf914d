"""The three levels of verification: files, arithmetic and pixels."""
