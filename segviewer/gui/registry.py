"""The window's pages and actions. A feature declares them in its own module, and adds a line here.

A dialog needs no entry: the handler of its action imports and opens it, which keeps it out of
the time to the first photo. The panels of the Case page are listed in `pages/case.py`.
"""

from segviewer.gui.actions import (
    export_actions,
    file_actions,
    help_actions,
    layer_actions,
    navigation_actions,
    object_actions,
    reference_actions,
    result_actions,
    review_actions,
    video_actions,
    view_actions,
)
from segviewer.gui.actions.base import ActionGroup, Menu
from segviewer.gui.overview.page import OVERVIEW_PAGE
from segviewer.gui.pages.base import PageSpec
from segviewer.gui.pages.case import CASE_PAGE
from segviewer.gui.pages.gallery import GALLERY_PAGE
from segviewer.gui.pages.grid import GRID_PAGE

PAGES: tuple[PageSpec, ...] = (
    CASE_PAGE,
    GRID_PAGE,
    GALLERY_PAGE,
    OVERVIEW_PAGE,
)

ACTION_GROUPS: tuple[ActionGroup, ...] = (
    file_actions.OPENING,
    file_actions.SCORING,
    export_actions.EXPORTING,
    file_actions.CLOSING,
    navigation_actions.CASES,
    navigation_actions.CHANGES,
    object_actions.STEPPING,
    video_actions.FRAMES,
    navigation_actions.FILTERING,
    reference_actions.QUEUES,
    ActionGroup(Menu.GO, [*(page.action for page in PAGES), navigation_actions.ESCAPE]),
    *view_actions.GROUPS,
    *layer_actions.GROUPS,
    object_actions.COLORING,
    *review_actions.GROUPS,
    object_actions.MARKING,
    reference_actions.WRONG_REFERENCES,
    *result_actions.GROUPS,
    reference_actions.REOPENING,
    help_actions.HELP,
)
"""Each menu shows its groups in this order."""
