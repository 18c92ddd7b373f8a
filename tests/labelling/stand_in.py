"""An OpenAI-compatible chat server on loopback."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RATINGS = {
    **{"sympathetic": 7, "moved": 6, "compassionate": 5, "tender": 4, "warm": 3, "softhearted": 2},
    **{"worried": 1, "upset": 1, "troubled": 1, "perturbed": 1},
    **{"grieved": 2, "disturbed": 2, "alarmed": 4, "distressed": 4},
    **{"empathy": 6, "distress": 3},
}


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def essay(self):
        return json.loads(self.body["messages"][-1]["content"])["essay"]


class StandIn(ThreadingHTTPServer):
    """A chat server on loopback. It plays `script`, then asks `respond` about each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.script = [], []
        self.now = 0.0  # a clock for the fixture `no_waiting` to move
        self.respond = self.rates_anything

    def rates(self, **changes):
        return self.says(json.dumps(RATINGS | changes))

    def rates_anything(self, request):
        """`RATINGS`, and for any other construct an allowed rating that depends on the essay."""
        schema = request.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
        asked = {key: rule["enum"] for key, rule in schema.get("properties", {}).items()}
        own = {key: allowed[len(request.essay) % len(allowed)] for key, allowed in asked.items()}
        return self.rates(**own | RATINGS)

    def says(self, content, finish_reason="stop", **message):
        choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
        return 200, {}, json.dumps({"choices": [choice]})

    def fails(self, status, message="no", headers=None):
        body = json.dumps({"error": {"message": message}})
        return status, headers or {"Retry-After": "0.001"}, body

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request, server = Request(self.path, headers, body, self.server.now), self.server
        server.requests.append(request)
        status, headers, text = server.script.pop(0) if server.script else server.respond(request)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def serve():
    with StandIn() as stand_in:
        threading.Thread(target=stand_in.serve_forever, args=(0.005,), daemon=True).start()
        yield stand_in
        stand_in.shutdown()
