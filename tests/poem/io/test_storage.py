import errno
import os
import signal
import subprocess
import sys

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io.loader import open_poem, read_poem
from bard_desktop.poem.io.storage import FileConflictError, save_poem
from bard_desktop.poem.model import Line, Poem

OLD, NEW = Poem("Old", lines=(Line("as it was"),)), Poem("New", lines=(Line("as it is"),))
requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links and signals")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "poems" / "ode.bard"
    path.parent.mkdir()
    save_poem(OLD, path)
    return path


def test_save_poem_returns_digest_for_next_save(path):
    digest = save_poem(NEW, path, open_poem(path)[1])
    assert open_poem(path) == (NEW, digest)
    save_poem(OLD, path, digest)
    assert list(path.parent.iterdir()) == [path]


def test_save_poem_detects_change_with_same_size_and_mtime(path):
    digest, original_stat = open_poem(path)[1], path.stat()
    path.write_bytes(path.read_bytes().replace(b"Old", b"Odd"))
    os.utime(path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))
    with pytest.raises(FileConflictError, match="another program"):
        save_poem(NEW, path, digest)
    assert read_poem(path).title == "Odd"
    save_poem(NEW, path, digest, overwrite=True)
    assert read_poem(path) == NEW


def test_save_poem_accepts_touched_or_deleted_file(path):
    digest = open_poem(path)[1]
    os.utime(path, (0, 0))
    digest = save_poem(NEW, path, digest)
    path.unlink()
    save_poem(NEW, path, digest)
    assert read_poem(path) == NEW


def test_save_poem_rejects_existing_file_and_other_suffix(path):
    with pytest.raises(FileConflictError, match="already exists"):
        save_poem(NEW, path)
    with pytest.raises(BardError, match=r"ends in \.bard"):
        save_poem(NEW, path.with_suffix(".docx"), overwrite=True)


@pytest.mark.parametrize(
    ("call", "code", "cause"),
    [
        ("fsync", errno.ENOSPC, "the disk is full"),
        ("open", errno.EACCES, "folder is read-only"),
        ("open", errno.EROFS, "disk is read-only"),
    ],
)
def test_save_poem_preserves_file_and_removes_temporary_file_on_failure(path, monkeypatch, call, code, cause):
    def raise_error(*_):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch, pytest.raises(BardError, match=rf"ode\.bard.*{cause}"):
        patch.setattr(os, call, raise_error)
        save_poem(NEW, path, overwrite=True)
    assert read_poem(path) == OLD
    assert list(path.parent.iterdir()) == [path]


@requires_posix
def test_save_poem_preserves_file_when_killed_during_write(path):
    # The kernel sends SIGXFSZ as soon as a write exceeds RLIMIT_FSIZE.
    script = """
import resource, signal, sys
from bard_desktop.poem.model import Poem
from bard_desktop.poem.io.storage import save_poem
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
save_poem(Poem("x" * 10000), sys.argv[1], overwrite=True)
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGXFSZ
    assert read_poem(path) == OLD
    (temporary_file,) = set(path.parent.iterdir()) - {path}
    os.utime(temporary_file, (0, 0))
    save_poem(NEW, path, overwrite=True)
    assert list(path.parent.iterdir()) == [path]


@requires_posix
@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_save_poem_preserves_symlink_and_permissions(path, tmp_path, mode):
    link = tmp_path / "link.bard"
    link.symlink_to(path)
    path.chmod(mode)
    save_poem(NEW, link, open_poem(link)[1])
    assert (link.is_symlink(), read_poem(path), path.stat().st_mode & 0o777) == (True, NEW, mode)


def test_save_poem_rejects_read_only_file(path):
    path.chmod(0o444)
    with pytest.raises(BardError, match="file is read-only"):
        save_poem(NEW, path, overwrite=True)
    assert read_poem(path) == OLD


def test_save_poem_accepts_maximum_name_length(tmp_path):
    path = tmp_path / ("🌊" * 62 + ".bard")
    save_poem(NEW, path)
    assert read_poem(path) == NEW
