"""An image registry that only fails: HOST:PORT/CODE answers with that HTTP status.

It runs on the test cluster's node, and writes its port to the file that it is given.
"""

import http.server
import sys
from pathlib import Path


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        # /v2/CODE/manifests/TAG
        self.send_response(int(self.path.split("/")[2]))
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_HEAD = do_GET


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
Path(sys.argv[1]).write_text(str(server.server_port))
server.serve_forever()
