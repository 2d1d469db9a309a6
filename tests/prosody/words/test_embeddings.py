import gzip
import sys
from importlib.util import find_spec

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.prosody.words.embeddings import load_default_embeddings, load_embeddings
from bard_desktop.prosody.words.vocabulary import load_vocabulary

TEXT_VECTORS = b"3 2\nsea 1 0\nwave 3 4\nspoon 0 1\n"
requires_gensim = pytest.mark.skipif(not find_spec("gensim"), reason="the fasttext extra is not installed")


@pytest.mark.parametrize(
    ("theme", "related", "unrelated"),
    [
        ("forest", "pines", "algebra"),
        ("Sorrow!", "wept", "spoon"),
        ("my mother’s illness", "hospital", "football"),
        ("Paris", "boulevard", "cabbage"),
        ("snow-and-ice", "frost", "desk"),
    ],
)
def test_compute_similarities_ranks_related_word_higher(theme, related, unrelated):
    related_cosine, unrelated_cosine = load_default_embeddings().compute_similarities(theme, [related, unrelated])
    assert related_cosine > unrelated_cosine + 0.2


@pytest.mark.parametrize("theme", ["", "  ?! ", "zzqxv"])
def test_embeddings_return_no_result_for_theme_without_vector(theme):
    assert load_default_embeddings().compute_similarities(theme, ["sea"]) is None
    assert load_default_embeddings().find_nearest_words(theme, 5) == []


def test_compute_similarities_accepts_unlisted_and_inflected_words():
    assert load_default_embeddings().compute_similarities("sea", ["Sea", "zzqxv", "seas"]) == pytest.approx(
        [1, 0, 1], abs=1e-4
    )
    assert len(load_default_embeddings().compute_similarities("sea", [])) == 0


def test_find_nearest_words_returns_one_form_per_lemma():
    words = load_default_embeddings().find_nearest_words("winter", 20)
    assert words[0] == "winter" and "snow" in words
    assert len({load_vocabulary()[word.lower()].lemma for word in words}) == 20


@requires_gensim
@pytest.mark.parametrize(
    ("filename", "content"),
    [("user.vec", TEXT_VECTORS), ("user.vec.gz", gzip.compress(TEXT_VECTORS))],
    ids=["plain", "gzipped"],
)
def test_load_embeddings_parses_text_vectors(tmp_path, filename, content):
    (tmp_path / filename).write_bytes(content)
    cosines = load_embeddings(tmp_path / filename).compute_similarities("sea", ["waves", "spoon", "cat"])
    assert cosines == pytest.approx([0.6, 0, 0])


@requires_gensim
def test_load_embeddings_supports_fasttext_subwords(tmp_path):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText([["sea", "wave"]], vector_size=16, min_count=1, bucket=500, min_n=5, max_n=5, epochs=1, workers=1)
    save_facebook_model(model, str(tmp_path / "user.bin"))
    cosine = load_embeddings(tmp_path / "user.bin").compute_similarities("wavelet", ["wave"])
    assert cosine == pytest.approx([model.wv.similarity("wavelet", "wave")], abs=1e-5)


@requires_gensim
@pytest.mark.parametrize(
    ("filename", "content"), [("a.vec", b""), ("b.vec", b"5 2\nsea 1 0\n"), ("c.bin", b"not a model"), ("d.vec", None)]
)
def test_load_embeddings_reports_name_of_invalid_file(tmp_path, filename, content):
    if content is not None:
        (tmp_path / filename).write_bytes(content)
    with pytest.raises(BardError, match=filename):
        load_embeddings(tmp_path / filename)


def test_load_embeddings_reports_install_command_without_gensim(tmp_path, monkeypatch):
    (tmp_path / "user.vec").write_bytes(TEXT_VECTORS)
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(BardError, match=r"pip install .*\[fasttext\]"):
        load_embeddings(tmp_path / "user.vec")
    assert load_default_embeddings.__wrapped__().find_nearest_words("winter", 1) == ["winter"]
