"""otlp_server.py [--tls] ANSWER...: a server on loopback that prints its port, and gives the
answers in turn, the last one for good. It adds each request to requests.jsonl, with all indices
looked up.

An answer is a status, `429:SECONDS`, `slow`, `hang-up`, `partial`, or `echo`, which is a 400 that
repeats the Authorization header.
"""

import gzip
import json
import ssl
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

answers = [word for word in sys.argv[1:] if word != "--tls"]


def profiles_in(request):
    tables = request["dictionary"]
    text = tables["stringTable"]
    assert all(table[0] in ("", {}) for table in tables.values())

    def attributes(holder):
        pairs = (tables["attributeTable"][index] for index in holder["attributeIndices"])
        return {text[pair["keyStrindex"]]: next(iter(pair["value"].values())) for pair in pairs}

    def functions(sample):
        return [text[tables["functionTable"][line["functionIndex"]]["nameStrindex"]]
                for location in tables["stackTable"][sample["stackIndex"]]["locationIndices"]
                for line in tables["locationTable"][location]["lines"]]

    for resource in request["resourceProfiles"]:
        for profile in resource["scopeProfiles"][0]["profiles"]:
            yield {"resource": {pair["key"]: pair["value"]["stringValue"]
                                for pair in resource["resource"]["attributes"]},
                   "type": text[profile["sampleType"]["typeStrindex"]], "id": profile["profileId"],
                   "start": int(profile["timeUnixNano"]) / 1e9, "attributes": attributes(profile),
                   "samples": [{"value": int(sample["values"][0]), "functions": functions(sample),
                                "attributes": attributes(sample)} for sample in profile["samples"]]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        with open("requests.jsonl", "a") as log:
            print(json.dumps({"path": self.path, "headers": dict(self.headers), "answer": answer,
                              "time": time.time(), "text": body.decode(),
                              "profiles": list(profiles_in(json.loads(body)))}), file=log)
        if answer == "slow":
            time.sleep(30)
        if answer in ("slow", "hang-up"):
            return
        partial = {"partialSuccess": {"rejectedProfiles": "1", "errorMessage": "too \x1b[2J old"}}
        status, reply = {"partial": ("200", partial),
                         "echo": ("400", {"message": f"bad {self.headers['Authorization']}"}),
                         }.get(answer, (answer, {}))
        self.send_response(int(status[:3]))
        if ":" in status:
            self.send_header("Retry-After", status[4:])
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *unused):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if "--tls" in sys.argv:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem", "server.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
