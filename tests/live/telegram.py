"""Enough of Telegram's Bot API, on loopback, for a host to send through it."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BOT = {"id": 1000, "is_bot": True, "first_name": "bot", "username": "test_bot"}


class MockTelegram(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.sent = f"http://127.0.0.1:{self.server_port}", []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        method = self.path.partition("?")[0].rpartition("/")[2]
        result = {"getMe": BOT, "getWebhookInfo": {"url": ""}, "getUpdates": []}.get(method, True)
        if method == "getUpdates":
            time.sleep(2)
        elif method == "sendMessage":
            self.server.sent.append(message := json.loads(request))
            chat = {"id": int(message["chat_id"]), "type": "private"}
            result = {"message_id": len(self.server.sent), "date": int(time.time()), "chat": chat}
        body = json.dumps({"ok": True, "result": result}).encode()
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
