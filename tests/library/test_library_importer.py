import docx

from bard_desktop.library.importer import LibraryImporter
from bard_desktop.poem.io.loader import read_poem


def import_directory(library_directory, source_directory):
    importer = LibraryImporter(library_directory)
    importer.import_paths([source_directory])
    return importer


def test_import_paths_splits_files_preserves_italics_and_reports_skipped_files(tmp_path):
    source, library = tmp_path / "source", tmp_path / "library"
    (source / "2019").mkdir(parents=True)
    (source / "two.md").write_text(
        "# Heron\n\nThe heron stands in *all of Camden*  \nand waits for rain.\n\n"
        "# Kettle\n\nThe kettle ticks and cools  \nupon the stove.\n"
    )
    word_document = docx.Document()
    word_document.add_heading("Heron", 0)
    word_document.add_paragraph("Another heron, ").add_run("older").italic = True
    word_document.add_paragraph("stands in another ditch.")
    word_document.save(source / "2019" / "heron.docx")
    (source / "broken.docx").write_text("not a zip")
    (source / "scan.pdf").write_text("%PDF-")
    (source / "~$heron.docx").write_text("lock")
    (source / "empty.txt").touch()
    original_bytes = {path: path.read_bytes() for path in source.rglob("*.*")}

    importer = import_directory(library, source)
    poems = {path.relative_to(library).as_posix(): read_poem(path) for path in importer.imported_paths}
    assert sorted(poems) == ["2019/Heron.bard", "Heron.bard", "Kettle.bard"]
    assert poems["Heron.bard"].verse[0].italic_spans == ((20, 33),)
    assert poems["2019/Heron.bard"].verse[0].italic_spans == ((15, 20),)
    assert all(poem.form for poem in poems.values())
    assert len(importer.skipped_messages) == 3
    assert all(name in str(importer.skipped_messages) for name in ("broken.docx", "scan.pdf", "empty.txt"))
    assert {path: path.read_bytes() for path in source.rglob("*.*")} == original_bytes
    assert import_directory(library, source).imported_paths == []


def test_import_paths_preserves_both_versions_of_revised_poem(tmp_path):
    source = tmp_path / "heron.md"
    for text in ("waits for rain", "waits for snow"):
        source.write_text(f"# Heron\n\nThe heron stands  \nand {text}.\n")
        import_directory(tmp_path, tmp_path)
    assert [read_poem(tmp_path / name).verse[1].text for name in ("Heron.bard", "Heron 2.bard")] == [
        "and waits for rain.",
        "and waits for snow.",
    ]
    assert len(list(tmp_path.glob("*.bard"))) == 2
