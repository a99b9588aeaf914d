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
    result_actions,
    review_actions,
    view_actions,
)
from segviewer.gui.actions.base import ActionGroup, Menu
from segviewer.gui.pages.base import PageSpec
from segviewer.gui.pages.case import CASE_PAGE
from segviewer.gui.pages.gallery import GALLERY_PAGE
from segviewer.gui.summary.page import SUMMARY_PAGE

PAGES: tuple[PageSpec, ...] = (
    CASE_PAGE,
    GALLERY_PAGE,
    SUMMARY_PAGE,
)

ACTION_GROUPS: tuple[ActionGroup, ...] = (
    file_actions.OPENING,
    file_actions.SCORING,
    export_actions.EXPORTING,
    file_actions.CLOSING,
    navigation_actions.CASES,
    navigation_actions.CHANGES,
    navigation_actions.FILTERING,
    ActionGroup(Menu.GO, [*(page.action for page in PAGES), navigation_actions.ESCAPE]),
    *view_actions.GROUPS,
    *layer_actions.GROUPS,
    *review_actions.GROUPS,
    *result_actions.GROUPS,
    help_actions.HELP,
)
"""Each menu shows its groups in this order."""
