"""Every figure of a bundle, worked out a second time from its counts.

Nothing here imports the engine's formulas, since a fault that both shared would pass unseen. An
import contract enforces that. Released formats depend on what this code does: to change a rule,
add to the `Rules` of the current format.
"""
