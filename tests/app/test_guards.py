"""The server's guards, in front of a stand-in that shows what got through."""

import pytest

pytest.importorskip("gradio")

from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from starlette.testclient import TestClient

from wassa_tf.app.guards import middleware
from wassa_tf.app.service import Service

EVENT = "/gradio_api/queue/join"


@pytest.fixture
def client(tmp_path):
    async def echo(request):
        return Response(await request.body())

    routes = [Route("/{rest:path}", echo, methods=["POST"])]
    guards = middleware(Service(None, tmp_path / "private").is_upload)
    return TestClient(Starlette(routes=routes, middleware=guards), "http://127.0.0.1")


def test_only_a_real_upload_may_be_named_as_a_file(client, tmp_path):
    upload, other_tabs = tmp_path / "private/1f/a.csv", tmp_path / "private/tabs/2e/a.csv"
    for path in upload, other_tabs, tmp_path / "own.csv":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def post(path, to=EVENT):
        return client.post(to, json={"data": [[{"path": path}], '{"path": "in an essay"}']})

    assert post(str(upload)).json()["data"][0] == [{"path": str(upload)}]
    assert post(str(upload), "/gradio_api/call/receive").status_code == 403
    for path in other_tabs, upload.parent / "../../own.csv", upload.with_name("gone.csv"):
        assert post(str(path)).status_code == 403
    assert post([str(upload)]).status_code == 403
    assert client.post(EVENT, content=b"[" * 100_000).status_code == 403
