"""The Problems dialog."""


def test_causes_are_counted_and_lead_to_their_files_and_cases(launch, corpus):
    for number in range(30):
        (corpus / "raw" / f"log-{number}.md").write_text("notes")
    for case_id in ("same", "worse"):
        (corpus / "test" / f"{case_id}.png").write_bytes(b"broken")
    app = launch(corpus)
    dialog = app.press("Ctrl+P").dialog
    causes = dialog.causes
    rows = [[causes.item(row, at).text() for at in range(3)] for row in range(causes.rowCount())]
    assert rows == [["error", "2", "test"], ["warning", "30", "raw"]]
    app.press("Down")
    assert dialog.table.model().rowCount() == 30
    assert not dialog.show_button.isEnabled()
    assert app.press("Up", "Tab", "Down", "Return").shown == "worse"
