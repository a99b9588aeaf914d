"""CVAT's tracks, and sequences of numbered objects."""

import numpy as np
import pytest

from segviewer.model.config import Config
from segviewer.sources.assembly import Assembly
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError
from tests.sources.model_output import HEIGHT, WIDTH, advice, doubts, ious, square


def task(start, stop, *, id=1, step=1, subset="", size=(WIDTH, HEIGHT), tag="task"):
    return (
        f"<{tag}><id>{id}</id><name>clip {id}</name><subset>{subset}</subset>"
        f"<size>{len(range(start, stop + 1, step))}</size><frame_filter>step={step}</frame_filter>"
        f"<start_frame>{start}</start_frame><stop_frame>{stop}</stop_frame><original_size>"
        f"<width>{size[0]}</width><height>{size[1]}</height></original_size></{tag}>"
    )


def track(frames, *, task_id=1, left=4, outside=None):
    corners = f'xtl="{left}" ytl="4" xbr="{left + 10}" ybr="14"'
    boxes = [f'<box frame="{frame}" outside="0" {corners}/>' for frame in frames]
    if outside is not None:
        boxes.append(f'<box frame="{outside}" outside="1" {corners}/>')
    return f'<track id="0" label="cat" task_id="{task_id}">{"".join(boxes)}</track>'


def export(meta, *parts):
    return f"<annotations><meta>{meta}</meta>{''.join(parts)}</annotations>"


def project(*tasks):
    return f"<project><tasks>{''.join(tasks)}</tasks></project>"


@pytest.mark.parametrize("role", ["reference", "test"])
@pytest.mark.parametrize(("start", "step", "tag"), [(0, 1, "task"), (20, 5, "task"), (7, 1, "job")])
def test_frames_with_no_shape_are_empty(folder, role, start, step, tag):
    frames = range(start, start + 5 * step, step)
    meta = task(start, frames[-1], step=step, tag=tag)
    folder.write({f"{role}.xml": export(meta, track(frames[:2], outside=frames[2]))})
    other = "test" if role == "reference" else "reference"
    opened = folder.write({f"{other}/frame_{n:06d}.png": square() for n in frames}).open()
    assert (ious(opened), doubts(opened)) == ([1, 1, 0, 0, 0], "")


def test_a_video_with_no_track_still_has_its_frames(folder):
    folder.write({"reference/frame_000000.png": square(), "test.xml": export(task(0, 0))})
    assert ious(folder.open()) == [0]


@pytest.mark.parametrize(
    ("subsets", "second_frame", "expected"),
    [
        (("Train", "Val"), 0, ["Train/frame_000000", "Val/frame_000000"]),
        (("Train", "Train"), 1, ["frame_000000", "frame_000001"]),
        (("Train", "Train"), 0, ["task_1/frame_000000", "task_2/frame_000000"]),
    ],
)
def test_the_tasks_of_a_project_are_kept_apart(folder, subsets, second_frame, expected):
    meta = project(
        task(0, 0, subset=subsets[0]), task(0, 0, id=2, subset=subsets[1], size=(40, 20))
    )
    tracks = track([0]), track([second_frame], task_id=2, left=18)
    opened = folder.write({"annotations.xml": export(meta, *tracks)}).open()
    assert opened.corpus.case_ids == expected
    first, second = (opened.layer(case_id=case_id) for case_id in expected)
    assert np.array_equal(first, square() // 255)
    assert (second.shape, second.sum(), second[4, 18]) == ((20, 40), 100, 1)
    assert list(opened.corpus.tags["sequence"]) == ["clip 1", "clip 2"]
    assert Assembly(Disk(folder.root), Config(reference="annotations.xml")).group_tag == "sequence"


def test_images_of_one_name_in_two_subsets_are_two_cases(folder):
    images = [f'<image name="a.png" subset="{name}" width="4" height="4"/>' for name in ("x", "y")]
    opened = folder.write({"annotations.xml": export("", *images)}).open()
    assert opened.corpus.case_ids == ["x/a", "y/a"]


@pytest.mark.parametrize(
    ("part", "named"),
    [
        (track([0, 3]), "no shapes between frames 0 and 3"),
        (track(["?"]), "it names no frame"),
        (track([0], task_id=9), "it is in none of the tasks"),
        ('<track task_id="1"><blob frame="0"/></track>', "of a kind that is not understood"),
        ("<layer/>", "<layer> elements are not understood"),
    ],
)
def test_what_is_not_understood_is_named(folder, part, named):
    meta = project(task(0, 3), task(0, 0, id=2))
    folder.write({"annotations.xml": export(meta, track([0, 1, 2, 3]), part)})
    assert named in doubts(folder.open())


def test_a_shape_with_no_area_is_harmless_and_can_be_accepted(folder):
    points = '<track label="cat"><points frame="0" points="1,1"/></track>'
    folder.write({"gt.xml": export(task(0, 0), track([0]), points)})
    opened = folder.write({"test/frame_000000.png": square()}).open()
    assert doubts(opened) == ""
    opened = folder.open(
        f'reference = {{ path = "gt.xml", {advice(opened.problems(), "shapes")} }}'
    )
    assert (ious(opened), opened.problems()) == ([1], "")


def test_a_vast_range_of_frames_is_refused(folder):
    folder.write({"annotations.xml": export(task(0, 10**15))})
    with pytest.raises(InputError, match="over the limit of 1,000,000 frames"):
        folder.open()


@pytest.fixture
def late_object(folder, make):
    """The second object enters in the second frame, and the model never finds it."""
    for frame, ids in {"00000": [[1, 0]], "00005": [[1, 2]], "00010": [[1, 2]]}.items():
        folder.write({f"Annotations/v/{frame}.png": make.palette(ids)})
        folder.write({f"test/v/{frame}.png": make.palette([[1, 0]])})
    return folder


def test_an_object_has_cases_from_the_frame_in_which_it_enters(late_object):
    opened = late_object.open()
    expected = {"v/00000-1": 1, "v/00005-1": 1, "v/00005-2": 0, "v/00010-1": 1, "v/00010-2": 0}
    assert dict(zip(opened.corpus.case_ids, ious(opened), strict=True)) == expected
    assert opened.problems() == ""
    assert "enters later" in opened.corpus.sources["reference"].rule


def test_a_case_for_each_frame_unites_its_objects(late_object):
    opened = late_object.open(
        'reference = { path = "Annotations", format = "davis", per = "image" }'
    )
    assert (ious(opened), opened.problems()) == ([1, 0.5, 0.5], "")


def test_a_stages_other_numbers_can_be_mapped(late_object, make):
    late_object.write({"test/v/00010.png": make.palette([[1, 3]])})
    assert "Map them with `ids`" in doubts(late_object.open())
    opened = late_object.open('stages.test = { path = "test", ids = { 3 = 2 } }')
    assert (ious(opened)[-1], opened.problems()) == (1, "")
