import json

import pytest

from bard_desktop.cli import generation_options, main
from bard_desktop.remote.address import ServerAddress

LINE = "A dog is nosing litter in the park."


@pytest.fixture
def poem_path(sonnet, tmp_path):
    path = tmp_path / "ferry.txt"
    path.write_text("\n".join(sonnet))
    return str(path)


def test_line_command_uses_specified_server_model(start_server, poem_path, capsys):
    server = start_server(LINE)
    server.routes["/v1/models"] = 200, {"data": [{"id": "first"}, {"id": "second"}]}
    assert main(["line", poem_path, "3", "--server", server.url, "--model", "second", "--count", "1", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["candidates"][0]["text"], record["model"], server.bodies[0]["model"]) == (LINE, "second", "second")


@pytest.mark.parametrize("command", ["write", "continue"])
def test_poem_commands_use_server(start_server, sonnet, tmp_path, capsys, command):
    (tmp_path / "start.txt").write_text("\n".join(sonnet[:4]))
    arguments = [str(tmp_path / "start.txt")] * (command == "continue")
    server = start_server("\n".join(f"{number}. {line}" for number, line in enumerate(sonnet, 1)))
    assert main([command, *arguments, "--form", "shakespearean", "--server", server.url, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["lines"], record["model"]) == (sonnet, "large:latest")


def test_line_requires_allow_remote_server_for_non_loopback_host(start_server, poem_path, capsys, monkeypatch):
    server = start_server(LINE)
    monkeypatch.setattr(generation_options, "parse_server_address", lambda url: ServerAddress(url, "/v1", False))
    arguments = ["line", poem_path, "3", "--server", server.url, "--count", "1"]
    assert (main(arguments), server.requests) == (1, [])
    assert "whole poem will be sent there" in capsys.readouterr().err
    assert main([*arguments, "--allow-remote-server"]) == 0
    assert LINE in capsys.readouterr().out
