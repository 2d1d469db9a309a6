"""The rhyme and synonym submenus of the editor's context menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from bard_desktop.prosody.words.search import MAX_QUERY_LENGTH, Rhyme, WordQuery
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.suggestion_edits import replace_word
from bard_desktop.ui.panels.line.request_draft import quote_phrase
from bard_desktop.ui.panels.words.lookup import LookupRequest, WordLookup
from bard_desktop.ui.panels.words.lookup_target import LookupTarget
from bard_desktop.ui.widgets.escaping import escape_menu_text

_MAX_ITEM_COUNT = 12


def add_word_submenus(
    menu: QMenu, document: PoemDocument, target: LookupTarget, show_words_panel: Callable[[], object]
) -> None:
    """Add rhyme and synonym submenus for `target` to `menu`. They are populated when the lookup finishes."""
    reference = document.create_row_reference(target.row_index)
    # A rhyme partner's end word has no synonyms that are relevant to this line.
    titles = ["Rhymes for"] if target.partner_line_number else ["Rhymes for", "Synonyms of"]
    submenus = [menu.addMenu(escape_menu_text(f"{title} {quote_phrase(target.word)}")) for title in titles]
    for submenu in submenus:
        submenu.addAction("Looking…").setEnabled(False)

    def insert_word(word: str) -> None:
        if (row_index := document.resolve_row_reference(reference)) is not None:
            replace_word(document, row_index, target.start, target.end, target.format_replacement(word, reference.text))

    def populate_submenus(rhymes: list[Rhyme], synonyms: list[str], error_message: str) -> None:
        rhyme_entries = [(rhyme.word, rhyme.label) for rhyme in rhymes]
        for submenu, entries in zip(submenus, (rhyme_entries, [(word, word) for word in synonyms]), strict=False):
            submenu.clear()
            for word, label in entries[:_MAX_ITEM_COUNT]:
                submenu.addAction(escape_menu_text(label), partial(insert_word, word))
            if not entries:
                submenu.addAction(escape_menu_text(error_message or "None that fits here")).setEnabled(False)
            submenu.addSeparator()
            submenu.addAction("&More…", show_words_panel)

    lookup = WordLookup(menu)
    lookup.finished.connect(populate_submenus)
    query = WordQuery(target.word[:MAX_QUERY_LENGTH], "", target.stress_filter)
    lookup.submit_request(LookupRequest(query, document.pronouncer, target.partner_line_number))
