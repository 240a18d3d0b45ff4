"""Stand-ins for remote services, on loopback. They refuse what the real ones document that they refuse."""

import json
import re
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

KEY = "sk-test-0123456789abcdef"
KEY_VARIABLE = "STAND_IN_KEY"


def tokens(text):
    """Like a real tokenizer on a bad day: two for a character outside ASCII, one for every three others."""
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    return 2 * foreign + (len(text) - foreign + 2) // 3


def vector(text, dimensions=64):
    """Texts that share words lie close together."""
    values = [0.001] * dimensions
    for word in re.findall(r"\w+", text.lower()):
        values[zlib.crc32(word.encode()) % dimensions] += 1
    return values


def configure(home, section, **settings):
    """Sets these in the user's own config."""
    file = home.root / ".config/kindex/kin.yaml"
    config = yaml.safe_load(file.read_text()) if file.exists() else {}
    config.setdefault(section, {}).update(settings)
    home.write(file, yaml.safe_dump(config))


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


@dataclass
class Response(Exception):
    """Raise one to refuse a request. A status of 0 hangs up, and -1 never answers."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def require(condition, complaint, status=400):
    if not condition:
        raise Response(status, {"error": {"type": "invalid_request_error", "message": complaint}})


class StandIn:
    """Use it in a `with`. `requests` holds what it was sent, and `planned` what it answers next in place of its own."""

    def __init__(self, key=KEY):
        self.key = key
        self.requests, self.planned = [], []
        # What Ollama's /api/show would say of the model. None if this is not Ollama.
        self.ollama = None
        self._closing = threading.Event()
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                response = stand_in._respond(Request(self.path.partition("?")[0], headers, body))
                if response.status < 0:
                    stand_in._closing.wait()
                if response.status > 0:
                    content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
                    self.send_response(response.status)
                    usual = {"content-type": "application/json", "content-length": str(len(content))}
                    for name, value in (usual | response.headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _connect(self, home, monkeypatch, section, settings):
        monkeypatch.setenv(KEY_VARIABLE, self.key)
        configure(home, section, **{"base_url": self.url, "api_key_env": KEY_VARIABLE} | settings)

    def _respond(self, request):
        if request.path == "/api/show":
            return Response(200, self.ollama) if self.ollama else Response(404)
        self.requests.append(request)
        if self.planned:
            return self.planned.pop(0)
        try:
            headers = request.headers
            key = headers.get("x-goog-api-key") or headers.get("x-api-key") or headers.get("authorization", "")
            require(not self.key or key.removeprefix("Bearer ") == self.key, f"Incorrect key {key[:18]}***", 401)
            return Response(200, self.answer(request.path, request.body))
        except Response as refusal:
            return refusal


class Embeddings(StandIn):
    """Voyage, OpenAI and Gemini at once, told apart by the path and the model. `texts` is all that it embedded."""

    def __init__(self, key=KEY):
        super().__init__(key)
        self.texts = []

    def connect(self, home, monkeypatch, provider, **settings):
        self._connect(home, monkeypatch, "embedding", {"provider": provider} | settings)

    def answer(self, path, body):
        if path.endswith(":batchEmbedContents"):
            return self._gemini(path, body["requests"])
        model = body["model"]
        require(model.startswith("voyage-context") == (path == "/v1/contextualizedembeddings"), "Wrong model")
        if not model.startswith("voyage"):
            require(path == "/v1/embeddings" and set(body) <= {"model", "input", "dimensions"}, "Not understood")
            usage = self._take(body["input"], 2048 if model.startswith("text-embedding") else 32, 300_000, 8192)
            return {"data": self._data(body["input"], body.get("dimensions")), "usage": usage}
        require(body["input_type"] in ("query", "document"), "Bad input_type")
        size = body.get("output_dimension")
        if "input" in body:
            most = 1_000_000 if "lite" in model else 320_000 if model in ("voyage-4", "voyage-3.5") else 120_000
            return {"usage": self._take(body["input"], 1000, most, 32_000), "data": self._data(body["input"], size)}
        groups = body["inputs"]
        require(len(groups) <= 1000 and all(groups), "Bad inputs")
        usage = self._take([text for group in groups for text in group], 16_000, 32_000, 32_000)
        data = [{"index": index, "data": self._data(group, size)} for index, group in enumerate(groups)]
        return {"data": data[::-1], "usage": usage}

    def _gemini(self, path, requests):
        is_second = "embedding-2" in path
        for request in requests:
            require(path == f"/v1/{request['model']}:batchEmbedContents", "Models differ")
            require(("taskType" in request) != is_second, "Bad taskType")
        texts = [request["content"]["parts"][0]["text"] for request in requests]
        self._take(texts, 100, 10**9, 8192 if is_second else 2048, count=lambda text: min(len(text), tokens(text)))
        size = requests[0].get("outputDimensionality", 64)
        return {"embeddings": [{"values": vector(text, size)} for text in texts]}

    def _take(self, texts, most_texts, most_tokens, most_each, count=tokens):
        counts = [count(text) for text in texts]
        require(0 < len(texts) <= most_texts and all(texts), "Too many texts, or an empty one")
        require(sum(counts) <= most_tokens and max(counts) <= most_each, "Too many tokens")
        self.texts += texts
        return {"total_tokens": sum(counts)}

    def _data(self, texts, size):
        """Backwards, as only the index is promised."""
        return [{"index": index, "embedding": vector(text, size or 64)} for index, text in enumerate(texts)][::-1]


class Chat(StandIn):
    """Anthropic, with its prompt cache, OpenAI and Ollama. It answers with `says`."""

    SHORTEST_CACHED = 4096

    def __init__(self, key=KEY):
        super().__init__(key)
        self.says = "Yes."
        self._cached = set()

    def connect(self, home, monkeypatch, **settings):
        self._connect(home, monkeypatch, "llm", {"enabled": "true"} | settings)

    def answer(self, path, body):
        if path == "/v1/messages":
            return self._anthropic(body)
        sent = sum(tokens(message["content"]) for message in body["messages"])
        message = {"role": "assistant", "content": self.says}
        if path == "/api/chat":
            require(body["stream"] is False and sent < body["options"]["num_ctx"], "It would be cut")
            return {"message": message, "done_reason": "stop", "prompt_eval_count": sent, "eval_count": 10}
        require(path == "/v1/chat/completions", "Not found", 404)
        require(("max_completion_tokens" in body) == body["model"].startswith("gpt-5"), "Unsupported parameter")
        usage = {"prompt_tokens": sent, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": sent // 2}}
        return {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}

    def _anthropic(self, body):
        prefix, cacheable = body["system"], []
        for block in body["messages"][0]["content"]:
            require(block["text"], "Text blocks must not be empty")
            prefix += block["text"]
            if "cache_control" in block and tokens(prefix) >= self.SHORTEST_CACHED:
                cacheable.append(prefix)
        read = max((tokens(text) for text in cacheable if text in self._cached), default=0)
        written = max(map(tokens, cacheable), default=0) - read
        self._cached.update(cacheable)
        usage = {
            "input_tokens": tokens(prefix) - read - written,
            "output_tokens": 10,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
        }
        content = [{"type": "thinking", "thinking": "", "signature": "s"}, {"type": "text", "text": self.says}]
        reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": content}
        return reply | {"stop_reason": "end_turn", "usage": usage}
