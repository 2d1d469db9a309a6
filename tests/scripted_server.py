"""An OpenAI-compatible server on loopback that returns scripted responses and records its requests."""

import json
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CHUNK_LENGTH = 7


class ScriptedServer(ThreadingHTTPServer):
    """A mock server. Each of `responses` is a completion text or a callback that takes the handler.

    The last response is reused for all further requests.
    """

    def __init__(self, responses):
        super().__init__(("127.0.0.1", 0), ScriptedHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.responses, self.requests, self.bodies = list(responses), [], []
        self.routes = {"/v1/models": (200, {"data": [{"id": "large:latest"}]})}
        """The arguments of `send_json` for each GET path."""
        self.client_disconnected = threading.Event()

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.bodies]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception_info):
        self.shutdown()
        self.server_close()


class ScriptedHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        self.send_json(*self.server.routes.get(self.path, (404, {"error": {"message": "File Not Found"}})))

    def do_POST(self):
        server = self.server
        server.requests.append((self.path, self.headers))
        server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        response = server.responses.pop(0) if len(server.responses) > 1 else server.responses[0]
        with suppress(ConnectionError):
            response(self) if callable(response) else self.send_completion(response)

    def send_json(self, status_code, body, headers=None):
        self.send_body(json.dumps(body).encode(), "application/json", status_code, headers)

    def send_body(self, body, content_type, status_code=200, headers=None):
        self.send_response(status_code)
        for name, value in {"Content-Type": content_type, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def send_event(self, event):
        self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def start_completion(self, text, field="content"):
        self.send_body(b"", "text/event-stream")
        for start in range(0, len(text), CHUNK_LENGTH):
            self.send_event({"choices": [{"delta": {field: text[start : start + CHUNK_LENGTH]}}]})

    def send_completion(self, text, field="content", finish_reason="stop"):
        self.start_completion(text, field)
        self.send_event({"choices": [{"delta": {}, "finish_reason": finish_reason}]})
        self.wfile.write(b"data: [DONE]\n\n")

    def stall_response(self, text=None):
        """Stream `text` unless it is None, then block until the client disconnects."""
        if text is not None:
            self.start_completion(text)
        if select.select([self.connection], [], [], 120)[0]:
            self.server.client_disconnected.set()

    def log_message(self, *arguments):
        pass
