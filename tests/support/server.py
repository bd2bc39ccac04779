"""A scripted Chat Completions endpoint on loopback."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Fault:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)
    code: str | None = None


@dataclass
class Cut:
    text: str
    finish: str = "length"


def text_of(body):
    return "\n".join(message["content"] for message in body["messages"])


class Server:
    """`script(body)` returns the reply's text, a Cut, a Fault, or raw bytes. A token is four characters."""

    def __init__(self, script):
        self.script = script
        self.requests, self.headers, self.paths, self.usage = [], [], [], []
        self.in_flight = self.most_in_flight = 0
        self._lock = threading.Lock()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, headers, data = outer._respond(body, self)
                self.send_response(status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(data),
                    **headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *args):
                pass

        class Http(ThreadingHTTPServer):
            request_queue_size = 256

            def handle_error(self, *args):
                pass

        self._http = Http(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def model(self, name="task", **settings):
        return {"name": f"openai/{name}", "api_base": self.url, **settings}

    @property
    def tokens(self):
        return sum(read + written for read, written in self.usage)

    def _respond(self, body, handler):
        with self._lock:
            self.requests.append(body)
            self.headers.append({name.lower(): value for name, value in handler.headers.items()})
            self.paths.append(handler.path)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.script(body)
        finally:
            with self._lock:
                self.in_flight -= 1
        if isinstance(reply, bytes):
            return 200, {}, reply
        if isinstance(reply, Fault):
            error = {"message": reply.message, "code": reply.code, "type": reply.code}
            return reply.status, reply.headers, json.dumps({"error": error}).encode()
        reply = reply if isinstance(reply, Cut) else Cut(reply, "stop")
        read, written = len(text_of(body)) // 4 + 1, len(reply.text) // 4 + 1
        self.usage.append((read, written))
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": reply.text},
            "finish_reason": reply.finish,
        }
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        whole = {
            "id": "1",
            "object": "chat.completion",
            "model": body["model"],
            "choices": [choice],
            "usage": usage,
        }
        return 200, {}, json.dumps(whole).encode()
