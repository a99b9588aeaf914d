# PyInstaller's settings. Run them through build.py.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parent
sys.path.insert(0, str(HERE))

import contents
import desktop
import notices

from segviewer.support.version import __version__

analysis = Analysis(
    [str(HERE / "entry.py")],
    pathex=[str(ROOT)],
    # Commands, dialogs and plots are imported by name, which the analysis cannot follow.
    hiddenimports=[*contents.own_modules(ROOT), *contents.FIGURE_BACKENDS, *contents.CODEC_MODULES],
    hooksconfig={"matplotlib": {"backends": "Agg"}},
    datas=[
        (str(ROOT / "resources"), "segviewer/_resources"),
        # `doctor` reads versions from it.
        *(entry for name in contents.requirements(ROOT) for entry in copy_metadata(name)),
    ],
    excludes=contents.UNUSED_MODULES,
    # Bundles record hashes of source, which must be those of any other install. A refiner's is
    # found through its function, which knows its whole path only when loaded from source.
    module_collection_mode={"segviewer": "pyz+py", "segviewer.refiners": "py"},
)
if sys.platform == "linux":
    kept = contents.trimmed_for_linux([*analysis.binaries, *analysis.datas])
else:
    kept = [*analysis.binaries, *analysis.datas]

notices_file = Path(workpath, notices.FILE_NAME)
gaps = notices.write(notices_file, [*kept, *analysis.pure, *analysis.scripts], ROOT)

# Untested: every setting for Windows and macOS.
platform_settings = {}
if sys.platform != "linux":
    # PyInstaller converts it to .ico or .icns.
    icon = str(desktop.draw_icon(Path(workpath, "segviewer.png"), 1024))
    platform_settings["icon"] = icon
if sys.platform == "win32":
    # One program serves both uses: it hides its console only if it was not started from one.
    platform_settings["hide_console"] = "hide-early"

program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="segviewer",
    console=True,
    upx=False,
    **platform_settings,
)
collected = COLLECT(program, kept, name="segviewer", upx=False)
folder = Path(DISTPATH, "segviewer")
(folder / notices.FILE_NAME).write_bytes(notices_file.read_bytes())

if sys.platform == "linux":
    desktop.write_share(folder / "share", __version__)
if sys.platform == "darwin":  # Untested, and neither signed with an identity nor notarised.
    BUNDLE(
        collected,
        [(notices.FILE_NAME, str(notices_file), "DATA")],
        name="segviewer.app",
        icon=icon,
        version=__version__,
        bundle_identifier="segviewer",
        # A console program would otherwise get no Dock icon and no keyboard.
        info_plist={"LSBackgroundOnly": False, "NSHighResolutionCapable": True},
    )

for gap in gaps:
    print(f"Notices: {gap}", file=sys.stderr)
