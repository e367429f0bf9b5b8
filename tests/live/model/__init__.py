"""A scripted model on loopback. It speaks the wire protocol that the request's path names."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.live.model import chat_completions, gemini, messages, responses
from tests.live.model.replies import Refuse, Say

TITLE = "Shop pricing"  # for a host that asks the model to name the session
PROTOCOLS = {"/v1/chat/completions": chat_completions, "/v1/messages": messages, "/v1/responses": responses}


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script("", [])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, prompt, replies):
        """Give these replies, in order, to the requests that hold `prompt`."""
        self.prompt, self.replies, self.requests = prompt, replies, []

    def is_played_out(self):
        return len(self.requests) >= len(self.replies)

    def reply_to(self, request, protocol):
        text = json.dumps(request)
        if protocol.is_aside(request) or self.prompt not in text:
            return Say(TITLE if protocol is chat_completions else json.dumps({"title": TITLE}))
        self.requests.append(text)
        return self.replies[min(len(self.requests), len(self.replies)) - 1]  # a retry gets the last one again


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if path.endswith(":generateContent"):  # a question of the host's own, such as for a title
            return self.send(200, "application/json", gemini.response(Say(TITLE)))
        protocol = gemini if path.endswith(":streamGenerateContent") else PROTOCOLS.get(path)
        if protocol is None:
            return self.send_error(404)
        reply = self.server.reply_to(request, protocol)
        if isinstance(reply, Refuse):
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": reply.message}}
            return self.send(400, "application/json", json.dumps(error))
        if protocol is chat_completions and not request.get("stream"):
            return self.send(200, "application/json", protocol.whole(request, reply))
        return self.send(200, "text/event-stream", "".join(protocol.stream(request, reply)))

    def send(self, status, content_type, body):
        with suppress(ConnectionError):  # an interrupted host hangs up
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
