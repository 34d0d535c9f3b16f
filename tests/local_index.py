"""A package index on the loopback interface, with the JSON and the HTML form of its pages."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class Index(HTTPServer):
    """Serves the files in `folder`. `facts` overrides what its page says of a file, by name."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        folder.mkdir()
        self.folder, self.facts, self.downloads = folder, {}, []
        self.form, self.login, self.page = "json", None, None
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def listing(self, project):
        for path in sorted(self.folder.glob(f"{project.replace('-', '_')}-*")):
            hashes = {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
            entry = {"filename": path.name, "url": f"../../files/{path.name}", "hashes": hashes}
            yield entry | self.facts.get(path.name, {})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index, (kind, name) = self.server, self.path.strip("/").split("/")
        login = index.login and f"Basic {base64.b64encode(index.login.encode()).decode()}"
        if login and self.headers["Authorization"] != login:
            return self.send_error(401)
        if kind == "files":
            index.downloads.append(name)
            return self.answer((index.folder / name).read_bytes(), "application/octet-stream")
        if not (files := list(index.listing(name))):
            return self.send_error(404)
        if index.form == "json":
            page = index.page or json.dumps({"files": files})
            return self.answer(page.encode(), "application/vnd.pypi.simple.v1+json")
        links = (
            f'<a href="{each["url"]}#sha256={each["hashes"]["sha256"]}"'
            f"{' data-yanked' if each.get('yanked') else ''}>{each['filename']}</a>"
            for each in files
        )
        return self.answer("".join(links).encode(), "text/html")

    def answer(self, body, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
