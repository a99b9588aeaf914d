"""The things that demo scenes are made of, and how they are arranged.

Subjects are modelled about 100 units across, with y upwards and the origin where they meet the
ground. Architecture and landscape are drawn straight in pixels, with y downwards.
"""
