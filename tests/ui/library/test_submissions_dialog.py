import zipfile

import docx
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt

from bard_desktop.library.submissions import Packet, load_log
from bard_desktop.poem.export.options import Layout
from bard_desktop.ui.library.packet_dialog import PacketDialog
from bard_desktop.ui.library.submission_form import SubmissionForm
from bard_desktop.ui.library.submissions_dialog import SubmissionsDialog

KEYS = ("Swans.bard", "Heron.bard", "Kettle.bard")


def read_pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def open_submissions_dialog(library_driver, packet=None):
    if packet:
        with library_driver.store.update_log() as log:
            log.put_packet(packet)
    library_driver.editor.trigger_action("submissions")
    return library_driver.editor.find_dialog(SubmissionsDialog)


def test_blind_packet_reexport_preserves_order_and_uses_latest_text(library_driver):
    editor = library_driver.editor
    library_driver.click_title("Swans")
    for title in ("Heron", "Kettle"):
        library_driver.click_title(title, Qt.KeyboardModifier.ControlModifier)
    library_driver.commands.create_packet(library_driver.sidebar.view.get_selected_keys())
    packet_dialog = editor.find_dialog(PacketDialog)
    packet_dialog.options_form.blind_checkbox.setChecked(True)
    packet_dialog.packet_field.setText("Quill for North")
    packet_dialog.packet_button.click()
    packet_dialog.reject()
    editor.activate_window()
    editor.text_edit.setFocus()
    editor.type_text("Now ")
    dialog, paths = open_submissions_dialog(library_driver), []
    for button in (dialog.pdf_button, dialog.pdf_button, dialog.docx_button):
        button.click()
        paths.append(dialog.exported_path)
    assert len({path for path in paths if path.exists() and "Quill" not in path.name}) == 3
    pages = read_pdf_pages(paths[1])
    assert [page.split()[2] for page in pages] == ["Swans", "Heron", "Kettle"]
    assert "Now Two swans" in pages[0]
    with zipfile.ZipFile(paths[2]) as archive:
        assert "Quill" not in "".join(pages) + str([archive.read(name) for name in archive.namelist()])
    dialog.edit_button.click()
    assert editor.find_dialog(PacketDialog).options_form.get_options().blind


def test_save_packet_adds_unsaved_poem_to_library(library_driver):
    library_driver.editor.type_text("a first line")
    library_driver.editor.trigger_action("export")
    dialog = library_driver.editor.find_dialog(PacketDialog)
    dialog.packet_field.setText("Spring")
    assert dialog.save_packet()
    assert dialog.save_packet()
    assert [packet.keys for packet in load_log(library_driver.directory).packets] == [("a first line.bard",)]
    assert len(library_driver.get_titles()) == 4


@pytest.mark.parametrize("button_label", ["Save", "Discard"])
def test_closing_changed_packet_prompts_to_save(library_driver, button_label):
    open_submissions_dialog(library_driver, Packet("Spring", KEYS)).edit_button.click()
    dialog = library_driver.editor.find_dialog(PacketDialog)
    dialog.options_form.blind_checkbox.setChecked(True)
    dialog.close()
    library_driver.editor.click_message_button(button_label)
    assert isinstance(library_driver.editor.find_dialog(), SubmissionsDialog)
    assert [packet.blind for packet in load_log(library_driver.directory).packets] == [button_label == "Save"]


def test_packet_dialog_fits_small_screen_with_every_option(library_driver):
    open_submissions_dialog(
        library_driver, Packet("Class", KEYS, Layout.WORKSHEET, collection_title="Set")
    ).edit_button.click()
    assert library_driver.editor.find_dialog(PacketDialog).minimumSizeHint().height() <= 800


def test_export_packet_rejects_missing_poem(library_driver):
    (library_driver.directory / "Heron.bard").unlink()
    dialog = open_submissions_dialog(library_driver, Packet("Spring", KEYS))
    dialog.pdf_button.click()
    assert (dialog.exported_path, "Heron.bard" in dialog.status_label.text()) == (None, True)


def test_submission_marks_poems_pending_until_response(library_driver):
    editor, store = library_driver.editor, library_driver.store
    dialog = open_submissions_dialog(library_driver, Packet("Spring", KEYS[:2]))
    dialog.record_button.click()
    form = editor.find_dialog(SubmissionForm)
    form.accept()
    assert form.isVisible()
    form.venue_field.setText("North")
    form.accept()
    assert store.pending_venues == {"Swans.bard": ["North"], "Heron.bard": ["North"]}
    assert library_driver.sidebar.summary_label.text() == "3 poems, 2 out"
    dialog.record_button.click()
    form = editor.find_dialog(SubmissionForm)
    assert "“Heron” is already out at North." in form.message_label.text()
    form.reject()
    dialog.answer_button.click()
    form = editor.find_dialog(SubmissionForm)
    form.answer_box.setCurrentText("Accepted")
    form.accepted_list.item(1).setCheckState(Qt.CheckState.Checked)
    form.accept()
    assert (store.pending_venues, store.accepted_venues) == ({}, {"Heron.bard": ["North"]})
    assert len(load_log(library_driver.directory).submissions) == 1


@pytest.mark.parametrize("layout", [Layout.READING, Layout.MANUSCRIPT])
def test_table_of_contents_lists_first_page_number_of_each_poem(library_driver, layout):
    library_driver.click_title("Swans")
    library_driver.editor.document.move_to_row(1)
    library_driver.editor.paste_text("\nand one more line" * 45)
    dialog = open_submissions_dialog(library_driver, Packet("Book", KEYS, layout, collection_title="The Cut"))
    dialog.pdf_button.click()
    title_page, contents, *pages = read_pdf_pages(dialog.exported_path)
    assert title_page.endswith("The Cut Ada Quill")
    assert contents == "Contents Swans 1 Heron 3 Kettle 4"
    assert ("Heron" in pages[2], [page[-1] for page in pages]) == (True, list("1234"))
    dialog.docx_button.click()
    word_document = docx.Document(dialog.exported_path)
    body = word_document.element.body
    assert [field.split()[1] for field in body.xpath(".//w:fldSimple/@w:instr")] == body.xpath(
        ".//w:bookmarkStart/@w:name"
    )
    assert body.xpath(".//w:fldSimple//w:t/text()") == ["1", "3", "4"]
    assert len(body.xpath(".//w:pgNumType")) == 1


def test_blind_collection_rejects_author_name_in_title(library_driver):
    dialog = open_submissions_dialog(
        library_driver, Packet("Book", KEYS, blind=True, collection_title="Ada Quill: Poems")
    )
    dialog.pdf_button.click()
    assert (dialog.exported_path, "title page" in dialog.status_label.text()) == (None, True)
