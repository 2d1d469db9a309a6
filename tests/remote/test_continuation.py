import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.generation.requests import ContinueRequest, InfeasibleRequestError, PaperProcedure
from bard_desktop.poem.model import Line, Poem


def format_numbered_lines(lines, first_number=1):
    return "".join(f"{number}. {line}\n" for number, line in enumerate(lines, first_number))


def test_continue_poem_repairs_only_invalid_lines(start_server, create_writer, sonnet):
    draft = [*sonnet]
    draft[1], draft[6] = (
        "And takes the last of the long summer from the town.",
        "The island has already turned to mist.",
    )
    server = start_server(format_numbered_lines(draft), f"2. {sonnet[1]}\n7. {sonnet[6]}")
    lines = list(create_writer(server).continue_poem(ContinueRequest(Poem(form="shakespearean"))))
    assert [(line.row, line.text) for line in lines] == list(enumerate(sonnet))
    assert "“mist” does not rhyme with “dog” in line 5" in server.prompts[1]
    assert "each of these lines: 2, 7." in server.prompts[1]


def test_continue_poem_preserves_typed_words_for_unnumbered_response(start_server, create_writer, create_poem, sonnet):
    server = start_server("\n".join(sonnet))
    request = ContinueRequest(create_poem({12: "  you put your ", 13: ""}), 12)
    texts = [line.text for line in create_writer(server).continue_poem(request)]
    assert texts == ["  you put your hand inside my coat, and wait", sonnet[13]]


def test_continue_poem_yields_valid_lines_before_a_failure(start_server, create_writer, create_poem, sonnet):
    server, lines = start_server(format_numbered_lines([sonnet[12], "While I undo the wire around the fence."], 13)), []
    with pytest.raises(InfeasibleRequestError, match="no line 14 "):
        lines.extend(create_writer(server).continue_poem(ContinueRequest(create_poem({12: "", 13: ""}), 12)))
    assert ([line.text for line in lines], len(server.prompts)) == ([sonnet[12]], 6)


def test_continue_poem_copies_refrains_without_requesting_them(start_server, create_writer, sonnet):
    written = [sonnet[0], sonnet[1], sonnet[2], "The dogs along the jetty start to bark."]
    server = start_server(f"5. {sonnet[3]}")
    poem = Poem(lines=tuple(map(Line, written)), form="villanelle")
    lines = list(create_writer(server).continue_poem(ContinueRequest(poem, 3, "stanza")))
    assert [line.text for line in lines] == [sonnet[3], sonnet[0]]
    assert "each of these lines: 5." in server.prompts[0]


def test_continue_poem_writes_free_verse(start_server, create_writer):
    line = "and nobody, not even the woman who has sold tickets here since the bridge was a rumor, looks up."
    poem = Poem(lines=(Line("The ferry goes,"),), form="free")
    writer = create_writer(start_server(f"Here is the next line:\n{line}"))
    (generated,) = writer.continue_poem(ContinueRequest(poem, 0, "line"))
    assert (generated.row, generated.text.lower()) == (1, line)


def test_continue_poem_rejects_paper_procedure(start_server, create_writer):
    server = start_server()
    with pytest.raises(BardError, match="not a server's"):
        list(create_writer(server).continue_poem(ContinueRequest(Poem(form="shakespearean"), paper=PaperProcedure())))
    assert server.requests == []
