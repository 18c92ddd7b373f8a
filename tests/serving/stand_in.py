"""A loopback server that runs a real SavedModel under TF Serving's REST rules."""

import base64
import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import tensorflow as tf

ROUTE = re.compile(r"/v1/models/wassa(/versions/7)?(:predict)?")
MOST_ESSAYS = 1024  # max_batch_size in deploy/batching.config


def as_json(name, value):
    if not isinstance(value, bytes):
        return value
    return {"b64": base64.b64encode(value).decode()} if name.endswith("_bytes") else value.decode()


def predict(saved, request):
    signature = saved.signatures[request.get("signature_name", "serving_default")]
    specs = signature.structured_input_signature[1]
    inputs = request["inputs"]
    if set(inputs) != set(specs):
        raise ValueError(f"the inputs must be {sorted(specs)}")
    if any(not values or None in values for values in inputs.values()):
        raise ValueError("null and empty tensors are not accepted")
    if len(inputs["essay"]) > MOST_ESSAYS:
        raise ValueError(f"the task is larger than the maximum input batch size {MOST_ESSAYS}")
    outputs = signature(**{name: tf.constant(inputs[name], specs[name].dtype) for name in specs})
    lists = {
        name: [as_json(name, it) for it in values.numpy().tolist()]
        for name, values in outputs.items()
    }
    return {"outputs": lists if len(lists) > 1 else next(iter(lists.values()))}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        states = [{"version": "8", "state": "LOADING"}, {"version": "7", "state": "AVAILABLE"}]
        self.answer(lambda: {"model_version_status": states})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, request))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "slow":
            time.sleep(1)
        elif fault == "cut":
            self.reply(200, {"outputs": {}}, extra_length=100)
        elif isinstance(fault, dict):
            self.reply(200, fault)
        elif isinstance(fault, int):
            self.reply(fault, {"error": "made to fail"})
        elif fault != "drop":
            self.answer(lambda: predict(self.server.saved, request))

    def answer(self, compute):
        if not ROUTE.fullmatch(self.path):
            return self.reply(404, {"error": "Servable not found for request"})
        try:
            return self.reply(200, compute())
        except (KeyError, ValueError) as error:
            return self.reply(400, {"error": str(error)})

    def reply(self, status, content, extra_length=0):
        body = json.dumps(content).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body) + extra_length))
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(saved):
    """`server.faults` lists what goes wrong with the next POSTs.

    None lets one through, a number is a status to fail with, and a dict is the whole reply.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.saved, server.faults, server.requests = saved, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
