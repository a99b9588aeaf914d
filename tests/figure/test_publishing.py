"""Figures and tables for papers and pull requests."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from segviewer.analysis.markup import as_csv, as_latex, as_markdown
from segviewer.analysis.tables import Cell, Table
from segviewer.figure.plan import FigureRow
from segviewer.pixels.geometry import Box
from segviewer.support.progress import no_progress
from segviewer.workspace import figures
from segviewer.workspace.evaluation import open_evaluation
from tests.bundle.handling import PAIR, review, write_task_corpus
from tests.corpora import save
from tests.objects import write_pets

SPECIALS = r"a_b & 100% $x^2$ #{c} <i>|~\end"


def rename_test_stage(corpus, name=SPECIALS):
    (corpus / "segviewer.toml").write_text(f"[stages]\nraw = 'raw'\n'{name}' = 'test'\n")
    return corpus


def test_a_pdf_has_the_stated_width_and_real_text_in_an_embedded_font(corpus, tmp_path, cli):
    out = tmp_path / "figure.pdf"
    assert cli("figure", corpus, "--out", out, "--width", "85mm").code == 0
    first = out.read_bytes()
    width = float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", first)[1])
    assert width == pytest.approx(85 / 25.4 * 72, abs=0.01)
    assert b"/FontFile2" in first and b"/Type3" not in first
    assert cli("figure", corpus, "--out", out, "--width", "85mm").code == 0
    assert out.read_bytes() == first
    caption = (tmp_path / "figure.caption.txt").read_text("utf-8")
    assert "the largest gain and the largest drop" in caption and "segviewer tests" in caption


def test_names_stay_text_in_an_svg(corpus, tmp_path, cli):
    out = tmp_path / "figure.svg"
    assert cli("figure", rename_test_stage(corpus, "$x^2$ <i>&"), "--out", out).code == 0
    texts = [each.text for each in ElementTree.parse(out).iter() if each.tag.endswith("}text")]
    assert "$x^2$ <i>&" in texts and "BF1 1.000" in texts
    assert b"@font-face" in out.read_bytes()


@pytest.mark.parametrize("task", ["labels", "matte", "commands", "instances"])
def test_every_task_is_drawn_at_print_resolution(task, tmp_path, cli):
    root, out = tmp_path / "corpus", tmp_path / "figure.png"
    corpus = write_pets(root) if task == "instances" else write_task_corpus(root, task)
    assert cli("figure", corpus, "--out", out, "--width", "2in").code == 0
    with Image.open(out) as picture:
        assert picture.width >= 600 and len(np.unique(np.array(picture))) > 20


def test_insets_are_the_photo_s_own_pixels_and_the_same_box_in_every_column(corpus):
    photo = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    save(corpus / "images/worse.png", photo)
    review(corpus, "worse", "zoom", boxes=((40, 12, 52, 20),))
    evaluation = open_evaluation(corpus)
    results = evaluation.score()
    plan = figures.plan_figure(evaluation, results, pair=PAIR, case_ids=["worse"])
    box = Box(40, 12, 52, 20)
    assert plan.rows == (FigureRow("worse", (box,)),)
    (row,) = figures.figure_rows(evaluation, results, plan, no_progress)
    assert {panel.insets[0].box for panel in row.panels} == {box}
    assert np.array_equal(row.panels[0].insets[0].rgb, photo[box.slices])


def test_a_figure_with_no_regression_says_so_and_panels_are_saved(corpus, tmp_path, cli):
    options = "--case", "better", "--stages", "raw,test", "--panels", tmp_path / "panels"
    run = cli("figure", corpus, "--out", tmp_path / "f.pdf", *options)
    warning = "No regression is shown, although 2 cases declined"
    assert warning in run.err and warning in (tmp_path / "f.caption.txt").read_text("utf-8")
    assert len(list((tmp_path / "panels").iterdir())) == 10


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--case", "bettr"], "bettr"),
        (["--stages", "raw,tset"], "tset"),
        (["--width", "wide"], "is not a width"),
        (["--width", "2mm"], "cannot be 2 mm wide"),
        (["--case", "same", "--public"], "may not be in a public figure"),
    ],
)
def test_a_refused_figure_leaves_no_file(corpus, tmp_path, cli, options, words):
    (corpus / "cases.csv").unlink()
    (tmp_path / "out").mkdir()
    run = cli("figure", corpus, "--out", tmp_path / "out/figure.pdf", *options)
    assert run.code == 2 and words in run.err and not list((tmp_path / "out").iterdir())


def test_latex_has_the_best_values_in_bold_and_escaped_names(corpus, cli):
    table = cli("score", rename_test_stage(corpus), "--format", "latex").out
    assert all(rule in table for rule in (r"\toprule", r"\midrule", r"\bottomrule"))
    assert r"a\_b \& 100\% \$x\textasciicircum{}2\$" in table and r"\textbf{" in table


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_table_compiles(corpus, tmp_path, cli):
    table = cli("score", rename_test_stage(corpus, SPECIALS + " 猫é"), "--format", "latex").out
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{preamble}\n{table}\n\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_markdown_fits_a_pull_request_however_many_gates_fail(corpus, cli):
    gate = '[[gate]]\nmetric = "iou"\nstage = "test"\nmin = 0.{}\nby = "track"\n'
    (corpus / "segviewer.toml").write_text("".join(gate.format(900 + at) for at in range(70)))
    for command in ("score", "gate"):
        text = cli(command, corpus, "--format", "markdown").out
        assert len(text.splitlines()) <= 60 and "no clear change" in text
    assert "FAIL" in text


def test_a_copied_table_keeps_its_text_as_text():
    table = Table("", ["Name", "Change"], [[Cell("=1+1 | <b>_x_"), Cell("-0.50")]])
    assert as_markdown(table).splitlines()[2] == r"| =1+1 \| &lt;b&gt;\_x\_ | -0.50 |"
    assert r"\textbar{} \textless{}b\textgreater{}\_x\_ & $-$0.50" in as_latex(table)
    assert as_csv(table).splitlines()[1] == "'=1+1 | <b>_x_,-0.50"
