"""As much of a W&B server as its client needs to send runs, on loopback."""

import gzip
import json
import re
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace


@contextmanager
def mock_wandb():
    """Yields the server. It takes no history while `is_down`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.runs, server.is_down = defaultdict(_new_run), False
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def _new_run():
    return SimpleNamespace(fields={}, rows=[], summary={}, files={}, exit_code=None)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self._body())
        if self.path == "/graphql":
            name = re.search(r"(?:query|mutation) (\w+)", request["query"])[1]
            self._reply({"data": self._answer(name, request.get("variables"))})
        elif self.server.is_down:
            self._reply({}, 503)
        else:
            self._stream(self.server.runs[self.path.split("/")[-2]], request)
            self._reply({})

    def do_PUT(self):
        _, run, name = self.path.split("/", 2)
        self.server.runs[run].files[name] = self._body()
        self._reply({})

    def _answer(self, name, given):
        runs, project = self.server.runs, {"id": "p", "name": "p", "entity": {"name": "lab"}}
        match name:
            case "RunResumeStatus" if given["name"] in runs:
                run = runs[given["name"]]
                bucket = {
                    "id": given["name"],
                    "summaryMetrics": json.dumps(run.summary),
                    "historyLineCount": len(run.rows),
                    "historyTail": json.dumps([json.dumps(row) for row in run.rows[-1:]]),
                    "wandbConfig": '{"t": 1}',
                    "config": "{}",
                    "eventsTail": "[]",
                    "eventsLineCount": 0,
                    "logLineCount": 0,
                }
                return {"model": project | {"bucket": bucket}}
            case "UpsertBucket":
                run_id = given.get("name") or given["id"]
                runs[run_id].fields |= {key: each for key, each in given.items() if each}
                bucket = {"id": run_id, "name": run_id, "project": project}
                return {"upsertBucket": {"bucket": bucket, "inserted": True}}
            case "CreateRunFiles":
                place = f"{self.server.url}/{given['run']}"
                files = [{"name": each, "uploadUrl": f"{place}/{each}"} for each in given["files"]]
                return {"createRunFiles": {"runID": "r", "uploadHeaders": [], "files": files}}
        return {"viewer": {"id": "u", "entity": "lab", "username": "me", "teams": {"edges": []}}}

    def _stream(self, run, request):
        files = request.get("files", {})
        run.rows += map(json.loads, files.get("wandb-history.jsonl", {}).get("content", []))
        for summary in files.get("wandb-summary.json", {}).get("content", []):
            run.summary = json.loads(summary)
        run.exit_code = request.get("exitcode", run.exit_code)

    def _body(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        return gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body

    def _reply(self, content, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body := json.dumps(content).encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
