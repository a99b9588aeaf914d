"""The tags of a referring corpus, whose cases are commands such as "the cup on the left"."""

COMMANDS_TASK = "commands"

COMMAND_TAG = "command"
FAMILY_TAG = "family"
PAIR_TAG = "pair"
RENDER_STYLE_TAG = "render_style"
IMAGE_TAG = "image_id"
