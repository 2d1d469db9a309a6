import pytest

from bard_desktop.common.errors import BardError, JobCancelledError
from bard_desktop.generation.requests import LineRequest
from bard_desktop.remote.address import ServerAddress, parse_server_address
from bard_desktop.remote.client import ServerClient, Timeouts, select_model
from bard_desktop.remote.errors import ServerError

LINE = "A dog is nosing litter in the park."
CONTEXT_ERROR = {"message": "request (4476 tokens) exceeds the available context size (4096 tokens)"}


def create_client(server):
    return ServerClient(parse_server_address(server.url))


def send_stream_error(handler):
    handler.start_completion("- A dog")
    handler.send_event({"error": {"message": "model runner has\nunexpectedly stopped"}})


@pytest.fixture
def line_request(create_poem):
    return LineRequest(create_poem({2: ""}), 2, count=1)


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        (lambda handler: handler.send_json(503, {"error": {"message": "Loading model"}}), "is still loading"),
        (lambda handler: handler.send_json(503, {"error": "server busy"}), r"is busy \(server busy\)"),
        (lambda handler: handler.send_json(400, {"error": CONTEXT_ERROR}), "does not fit the context"),
        (lambda handler: handler.send_json(401, {}), "BARD_SERVER_KEY"),
        (lambda handler: handler.send_json(500, {"error": "out of \x1b memory"}), r"error \(out of memory\)"),
        (lambda handler: handler.send_json(404, {"error": {"message": "model not found"}}), "model not found"),
        (lambda handler: handler.send_body(b"<html>Oops</html>", "text/html", 502), r"error \(HTTP 502\)"),
        (lambda handler: handler.send_body(b"<html>Hello</html>", "text/html"), "OpenAI-compatible"),
        (lambda handler: handler.send_body(b"data: {broken\n\n", "text/event-stream"), "OpenAI-compatible"),
        (lambda handler: handler.send_body(b'data: {"choices": 5}\n\n', "text/event-stream"), "OpenAI-compatible"),
        (lambda handler: None, "closed the connection"),
        (send_stream_error, "model runner has unexpectedly stopped"),
        ("", "empty answer"),
        ("```\n```", "empty answer"),
        ("I'm sorry, but I cannot help with that.", "prose instead of verse"),
        ("<think>\n- Let me count", "only with reasoning"),
        (lambda handler: handler.send_completion("Let me count", "reasoning_content", "length"), "only with reasoning"),
        (lambda handler: handler.send_completion("- A dog is", finish_reason="length"), "ran out of tokens"),
    ],
)
def test_server_writer_reports_each_server_error(start_server, create_writer, line_request, response, expected_message):
    with pytest.raises(ServerError, match=expected_message):
        create_writer(start_server(response)).suggest_lines(line_request)


def test_client_reports_a_refused_connection(start_server):
    server = start_server()
    server.shutdown()
    # The port stays bound to the test's own socket, which no longer listens.
    server.socket.close()
    server.socket = type(server.socket)()
    server.server_bind()
    with pytest.raises(ServerError, match="is not running"):
        create_client(server).list_models()


def test_client_times_out_and_disconnects(start_server, create_writer, line_request):
    server = start_server(lambda handler: handler.stall_response())
    writer = create_writer(server, timeouts=Timeouts(notice=0, idle=1))
    with pytest.raises(ServerError, match="sent nothing for 1 seconds"):
        writer.suggest_lines(line_request)
    assert "Waiting for large:latest" in writer.messages[0]
    assert server.client_disconnected.wait(30)


def test_client_cancels_before_the_response_starts(start_server, create_writer, line_request):
    server = start_server(lambda handler: handler.stall_response())

    def raise_if_cancelled():
        if server.bodies:
            raise JobCancelledError

    with pytest.raises(JobCancelledError):
        create_writer(server, raise_if_cancelled=raise_if_cancelled).suggest_lines(line_request)
    assert server.client_disconnected.wait(30)


def test_client_does_not_follow_redirects(start_server, create_writer, line_request):
    target = start_server(LINE)
    headers = {"Location": f"{target.url}/v1/chat/completions"}
    with pytest.raises(ServerError, match="redirects"):
        create_writer(start_server(lambda handler: handler.send_json(307, {}, headers))).suggest_lines(line_request)
    assert target.requests == []


def test_client_ignores_proxies_and_openai_variables(start_server, create_writer, line_request, monkeypatch):
    proxy, server = start_server(LINE), start_server(LINE)
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Value: private")
    monkeypatch.setenv("BARD_SERVER_KEY", "test-key")
    assert create_writer(server).suggest_lines(line_request)[0].text == LINE
    assert proxy.requests == []
    assert all("private" not in str(headers) for _, headers in server.requests)
    assert {headers["Authorization"] for _, headers in server.requests} == {"Bearer test-key"}


def test_client_requires_confirmation_for_non_loopback_host(start_server):
    server = start_server()
    address = ServerAddress(server.url, "/v1", is_loopback=False)
    with pytest.raises(BardError, match="whole poem will be sent there"):
        ServerClient(address)
    assert server.requests == []
    assert ServerClient(address, is_host_confirmed=True).list_models() == {"large:latest": False}


def test_select_model_rejects_cloud_models(start_server, create_writer, line_request):
    server = start_server(LINE)
    names = ["huge:120b-cloud", "vast:cloud", "alias:latest", "text-embedding-small", "local:8b"]
    server.routes["/v1/models"] = 200, {"data": [{"id": name} for name in names]}
    server.routes["/api/tags"] = 200, {"models": [{"name": "alias:latest", "remote_host": "https://cloud.invalid"}]}
    assert select_model(create_client(server), "") == "local:8b"
    for name in ("huge:120b-cloud", "vast:cloud", "alias"):
        with pytest.raises(ServerError, match="to a cloud"):
            create_writer(server, name).suggest_lines(line_request)
    with pytest.raises(ServerError, match=r"no model called other: choose one of local:8b$"):
        select_model(create_client(server), "other")
    server.routes["/api/tags"] = 500, {}
    with pytest.raises(ServerError, match="HTTP 500"):
        create_writer(server, "alias").suggest_lines(line_request)
    assert server.bodies == []


def test_select_model_reports_an_empty_list(start_server):
    server = start_server()
    server.routes["/v1/models"] = 200, {"object": "list", "data": None}
    with pytest.raises(ServerError, match="no local chat model"):
        select_model(create_client(server), "")


def test_client_retries_without_rejected_parameters(start_server, create_writer, line_request):
    completion = {"choices": [{"message": {"content": LINE}}]}
    server = start_server(
        lambda handler: handler.send_json(400, {"error": "invalid reasoning value"}),
        lambda handler: handler.send_json(200, completion),
    )
    assert create_writer(server).suggest_lines(line_request)[0].text == LINE
    assert ["reasoning_effort" in body for body in server.bodies] == [True, False]
