"""An HTTP relay between redoflow and a server of the tests, which can put a fault or an event into any request."""

import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def relay(upstream, intercept):
    """On loopback. `intercept` gets each request and what passes it on, and gives a status and a body, or hangs up."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def pass_on(self):
            asked = urllib.request.Request(
                upstream + self.path, self.body or None, dict(self.headers), method=self.command
            )
            try:
                answer = urllib.request.urlopen(asked)
            except urllib.error.HTTPError as error:
                answer = error
            with answer:
                self.passed = [each for each in answer.headers.items() if each[0].lower() != "transfer-encoding"]
                return answer.status, answer.read()

        def serve(self):
            self.body, self.passed = self.rfile.read(int(self.headers.get("Content-Length", 0))), []
            while "Transfer-Encoding" in self.headers and (size := int(self.rfile.readline(), 16)) >= 0:
                self.body += self.rfile.read(size + 2)[:size]
                if size == 0:
                    del self.headers["Transfer-Encoding"]
            if not (answer := intercept(self, self.pass_on)):
                self.close_connection = True
                return
            self.send_response(answer[0])
            headers = {name.title(): value for name, value in self.passed}
            if self.command != "HEAD":
                headers["Content-Length"] = len(answer[1])
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer[1])

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
