import asyncio
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from everdict.outbound import Endpoint
from tests.servers.calling import with_http


class Plain(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def test_calls_beyond_a_short_listen_queue_each_arrive_once_and_in_their_turn():
    async def work(http):
        endpoint = Endpoint(http, f"http://127.0.0.1:{server.server_port}", attempts=1)
        early = [asyncio.create_task(endpoint.send("GET", f"/early{number}")) for number in range(30)]
        await asyncio.sleep(0.3)
        late = [asyncio.create_task(endpoint.send("GET", f"/late{number}")) for number in range(5)]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        await asyncio.gather(*early, *late)

    with HTTPServer(("127.0.0.1", 0), Plain) as server:
        server.paths = []
        with_http(work)
        server.shutdown()
    assert len(set(server.paths)) == len(server.paths) == 35
    assert server.paths[30:] == [f"/late{number}" for number in range(5)]
