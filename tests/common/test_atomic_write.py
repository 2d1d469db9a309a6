import os
import stat

import pytest

from bard_desktop.generation.constraints.templates import Template
from bard_desktop.generation.template_store import save_user_template
from bard_desktop.poem.export.options import ExportOptions, save_export_options
from bard_desktop.poem.io.autosave import Autosave
from bard_desktop.poem.model import Poem
from bard_desktop.prosody.pronunciation.user_dictionary import save_user_dictionary

WRITERS = {
    "dictionary": lambda: save_user_dictionary({"hermione": "0100"}),
    "templates": lambda: save_user_template(Template("THE JJ NN")),
    "export": lambda: save_export_options(ExportOptions()),
    "autosave": lambda: Autosave().write_poem(Poem()),
}


@pytest.mark.parametrize("name", WRITERS)
def test_atomic_write_syncs_user_file_before_rename(name, bard_home, monkeypatch):
    files_at_sync = []

    def record_sync(descriptor):
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            files_at_sync.append(list(bard_home.rglob("*.json")))

    monkeypatch.setattr(os, "fsync", record_sync)
    WRITERS[name]()
    assert files_at_sync == [[]]
    assert len(list(bard_home.rglob("*.json"))) == 1
