"""Checks that the scores of a corpus make sense, as they do when every source is read rightly.

The checks look only at counts that scoring has already made, so they read no pixel. What they find
is a suspect reading: `confirmed = true` on the source, or the setting that they name, settles it.
"""
