"""A mock of an OpenAI-compatible server, on loopback."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from tests.samples import serving


def completion(content, finish_reason="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}]}


@contextmanager
def chat_server(answer):
    """Yields the URL and the requests. `answer` turns the messages into a status and a body.

    A redirect's body is its address.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.headers, body))
            status, reply = answer(*(message["content"] for message in body["messages"]))
            content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Retry-After-Ms", "1")
            if status == 307:
                self.send_header("Location", reply)
            self.end_headers()
            self.wfile.write(content)

    with serving(Handler) as url:
        yield f"{url}/v1", requests
