"""Stand-ins on loopback for a web site, GitHub and Linear."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

from services import Request, Response

TOKEN = "stand-in-token"


def counts(place, *arguments, **options):
    """What `kin ingest` did, less the zeros. What it skipped is by name."""
    [result] = place.json("ingest", *arguments, **options)
    result["skipped"] = {it["what"]: it["why"] for it in result["skipped"]}
    return {
        key: result[key] for key in ("added", "updated", "renamed", "removed", "unchanged", "skipped") if result[key]
    }


class Site:
    """It serves `pages` by path. `planned` holds what it answers in place of its own, by the request's number."""

    def __init__(self):
        self.requests, self.pages, self.planned = [], {}, {}
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                path, _, query = self.path.partition("?")
                sent = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(path, headers, json.loads(sent) if sent else dict(parse_qsl(query)))
                site.requests.append(request)
                response = site.planned.pop(len(site.requests), None) or site.pages.get(path) or site.answer(request)
                if response.status:
                    body, kind = response.body, "text/html"
                    if not isinstance(body, str | bytes):
                        body, kind = json.dumps(body), "application/json"
                    self.send_response(response.status)
                    for name, value in ({"content-type": kind} | response.headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body.encode() if isinstance(body, str) else body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        return Response(404, {"message": "Not Found"})

    def plan(self, *responses, after=0):
        self.planned |= dict(enumerate(responses, len(self.requests) + after + 1))


class Tracker(Site):
    """Its pages are short, whatever is asked for."""

    def __init__(self):
        super().__init__()
        self.issues, self.comments, self.page_size, self._clock = {}, {}, 2, 0

    def now(self):
        self._clock += 1
        return f"2026-03-01T10:{self._clock // 60:02}:{self._clock % 60:02}Z"


class GitHub(Tracker):
    def put(self, number, title, body="", comments=(), **more):
        self.comments[number] = [{"user": None, "created_at": self.now(), "body": text} for text in comments]
        self.issues[number] = {
            "number": number, "title": title, "body": body or None, "state": "open", "user": {"login": "lee"},
            "labels": [], "comments": len(comments), "created_at": "2026-01-05T09:00:00Z", "updated_at": self.now(),
            "html_url": f"https://github.example/acme/shop/issues/{number}",
            "repository_url": f"{self.url}/repos/acme/shop",
        } | more  # fmt: skip

    def answer(self, request):
        if request.headers.get("authorization", f"Bearer {TOKEN}") != f"Bearer {TOKEN}":
            return Response(401, {"message": "Bad credentials"})
        found = re.fullmatch(r"(?:/api/v3)?/repos/acme/shop/issues(?:/(\d+)(/comments)?)?", request.path)
        if not found:
            return super().answer(request)
        if found[1] and not found[2]:
            issue = self.issues.get(int(found[1]))
            return Response(200, issue) if issue else Response(410, {"message": "This issue was deleted"})
        query, page = request.body, int(request.body.get("page", 1))
        items = self.comments[int(found[1])] if found[1] else self._listed(query)
        link = f'<{self.url}{request.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        end = page * self.page_size
        return Response(200, items[end - self.page_size : end], {"link": link} if end < len(items) else {})

    def _listed(self, query):
        issues = [it for it in self.issues.values() if query.get("state", "open") in ("all", it["state"])]
        issues = [it for it in issues if it["updated_at"] >= query.get("since", "")]
        order = f"{query.get('sort', 'created')}_at"
        return sorted(issues, key=lambda it: it[order], reverse=query.get("direction") != "asc")


class Linear(Tracker):
    def put(self, key, identifier, title, comments=(), **more):
        self.comments[key] = [{"user": {"name": "Lee"}, "createdAt": self.now(), "body": text} for text in comments]
        self.issues[key] = {
            "id": key, "identifier": identifier, "title": title, "description": None, "trashed": None,
            "url": f"https://linear.example/issue/{identifier}", "createdAt": "2026-01-05T09:00:00.000Z",
            "updatedAt": self.now(), "state": {"name": "Todo"}, "team": {"key": identifier.partition("-")[0]},
            "creator": None, "assignee": None, "project": None, "labels": {"nodes": []},
        } | more  # fmt: skip

    def answer(self, request):
        if request.headers.get("authorization") != TOKEN:
            return Response(400, {"errors": [{"message": "No", "extensions": {"code": "AUTHENTICATION_ERROR"}}]})
        query, variables = request.body["query"], request.body["variables"]
        wanted, after = variables.get("filter") or {}, variables.get("after")
        if "organization" in query:
            teams = [team for team in ({"key": "ENG"}, {"key": "OPS"}) if _fits(team, wanted)]
            return Response(200, {"data": {"organization": {"id": "acme"}, "teams": {"nodes": teams}}})
        if "id" in variables:
            return Response(200, {"data": {"issue": {"comments": self._comments(variables["id"], query, after)}}})
        issues = [it for it in self.issues.values() if "includeArchived: true" in query or not it.get("archivedAt")]
        issues = sorted((it for it in issues if _fits(it, wanted)), key=lambda it: it["updatedAt"], reverse=True)
        issues = [it | {"comments": self._comments(it["id"], query, None)} for it in issues]
        return Response(200, {"data": {"issues": self._page(issues, after)}})

    def _comments(self, key, query, after):
        wants_all = re.search(r"comments\([^)]*includeArchived: true", query)
        return self._page([it for it in self.comments[key] if wants_all or not it.get("archivedAt")], after)

    def _page(self, items, after):
        end = int(after or 0) + self.page_size
        more = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {"nodes": items[end - self.page_size : end], "pageInfo": more}


def _fits(value, wanted):
    tests = {"eq": lambda it: value == it, "in": lambda it: value in it, "gte": lambda it: value >= it}
    return all(tests[key](it) if key in tests else _fits(value[key], it) for key, it in wanted.items())
