"""As much of GitHub's API as gh needs, on a socket in a scratch folder."""

import json
import socketserver
from http.server import BaseHTTPRequestHandler

HOME = "https://github.com/acme/shop"
TIMES = {"startedAt": "2026-01-02T03:04:05Z", "completedAt": "2026-01-02T03:05:05Z"}


class Forge(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path):
        super().__init__(str(path), _Handler)
        self.state = {}

    def graphql(self, query):
        if "mutation PullRequestCreate" in query:
            return {"createPullRequest": {"pullRequest": {"id": "4", "url": f"{HOME}/pull/4"}}}
        if query.startswith("mutation") or "__type(" in query:
            return {}
        checks = {f"job-{n}": "SUCCESS" for n in range(6)} | self.state.get("checks", {})
        contexts = {"nodes": [self._check(name, state) for name, state in checks.items()]}
        pull = {
            "id": "4", "number": 4, "title": "VAT", "state": "OPEN", "headRefName": "vat", "baseRefName": "main",
            "mergeStateStatus": "CLEAN", "headRepositoryOwner": {"login": "acme"},
            "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": contexts}}}]},
        } | self.state.get("pr", {})  # fmt: skip
        repository = {"id": "1", "name": "shop", "owner": {"login": "acme"}, "defaultBranchRef": {"name": "main"}}
        return {"node": pull, "repository": repository | {"pullRequest": pull, "pullRequests": {"nodes": []}}}

    def _check(self, name, state):
        if name.startswith("bot"):
            status = {"context": name, "state": state, "description": self.state.get("description", "")}
            return {"__typename": "StatusContext", "targetUrl": "https://bot.example/4", **status}
        result = {"status": state} if state == "IN_PROGRESS" else {"status": "COMPLETED", "conclusion": state}
        return {"__typename": "CheckRun", "name": name, "detailsUrl": f"{HOME}/runs/{name}", **result, **TIMES}

    def rest(self, path):
        done = {"status": "completed", "conclusion": self.state.get("run")}
        run = done | {"id": 77, "workflow_id": 1, "head_branch": "vat", "event": "push", "name": "CI"}
        run |= {"display_title": "Pending orders, waiting list", "html_url": f"{HOME}/actions/runs/77"}
        run |= {"jobs_url": "https://api.github.com/repos/acme/shop/actions/runs/77/jobs"}
        run |= dict.fromkeys(("created_at", "updated_at"), TIMES["startedAt"])
        jobs = [done | {"id": 0, "name": "unit", "conclusion": self.state.get("job")}]
        jobs += [done | {"id": n, "name": f"job-{n}", "conclusion": "success"} for n in range(1, 4)]
        workflow = {"id": 1, "name": "CI"}
        answers = {"77": run, "jobs": {"jobs": jobs}, "1": workflow, "annotations": []}
        answers |= {"runs": {"workflow_runs": [run]}, "workflows": {"workflows": [workflow]}}
        return answers.get(path.partition("?")[0].rpartition("/")[2], {})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(self.server.rest(self.path))

    def do_POST(self):
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["query"]
        self._send({"data": self.server.graphql(query)})

    def _send(self, answer):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
