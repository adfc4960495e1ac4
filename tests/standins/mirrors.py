"""A mirror of conda-forge and of Hugging Face with toy contents, which is also a proxy that inspects TLS."""

import hashlib
import io
import json
import ssl
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import safetensors.numpy
import trustme
from rattler import Subdir

from agent.inference.catalog import REVISIONS

# Nothing listens there, so only a client that uses the proxy gets an answer.
BEHIND_THE_PROXY = "https://127.0.0.2:9"
PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
WIDTH = 8


def toy_weights():
    shapes = {"word": 20, "position": 12, "token_type": 1}
    weights = {f"embeddings.{name}_embeddings.weight": (rows, WIDTH) for name, rows in shapes.items()}
    layer = "encoder.layer.0"
    for name in ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]:
        weights |= {f"{layer}.{name}.weight": (WIDTH, WIDTH), f"{layer}.{name}.bias": (WIDTH,)}
    for name in ["intermediate.dense", "output.dense"]:
        weights |= {f"{layer}.{name}.weight": (WIDTH, WIDTH), f"{layer}.{name}.bias": (WIDTH,)}
    for name in ["embeddings", f"{layer}.attention.output", f"{layer}.output"]:
        weights |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    return safetensors.numpy.save({name: np.ones(shape, np.float32) for name, shape in weights.items()})


def hub_files():
    config = {"num_hidden_layers": 1, "num_attention_heads": 2, "layer_norm_eps": 1e-5}
    files = {"config.json": json.dumps(config).encode(), "tokenizer.json": b"{}", "model.safetensors": toy_weights()}
    return {f"/{model}/resolve/{at}/{name}": data for model, at in REVISIONS.items() for name, data in files.items()}


def conda_package(index, path, text):
    entry = {"_path": path, "path_type": "hardlink", "prefix_placeholder": PLACEHOLDER, "file_mode": "text"}
    files = {
        "info/index.json": json.dumps(index),
        "info/paths.json": json.dumps({"paths": [entry], "paths_version": 1}),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:bz2") as tar:
        for name, content in (files | {path: text}).items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            tar.addfile(member, io.BytesIO(content.encode()))
    return archive.getvalue()


def channel_files():
    """Like the real one, the toy `postgres` has its own place written into it. It prints that."""
    subdir, files, records = str(Subdir.current()), {}, {}
    for name, version, path, text in [
        ("postgresql", "18.1", "bin/postgres", f"#!/bin/sh\necho {PLACEHOLDER}\n"),
        ("pgvector", "0.8.1", "share/extension/vector.control", ""),
        ("rclone", "1.73.3", "bin/rclone", "#!/bin/sh\n"),
    ]:
        index = {"name": name, "version": version, "build": "0", "build_number": 0, "depends": [], "subdir": subdir}
        file_name, data = f"{name}-{version}-0.tar.bz2", conda_package(index, path, text)
        files[f"/conda-forge/{subdir}/{file_name}"] = data
        records[file_name] = index | {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}
    files[f"/conda-forge/{subdir}/repodata.json"] = json.dumps({"packages": records}).encode()
    return files | {"/conda-forge/noarch/repodata.json": b'{"packages": {}}'}


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = hub_files() | channel_files()
        self.authority, self.tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.authority.issue_cert(urlsplit(BEHIND_THE_PROXY).hostname).configure_cert(self.tls)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up without closing TLS."""


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            Handler(tunnel, self.client_address, self.server)

    def do_HEAD(self):
        data = self.server.files.get(urlsplit(self.path).path)
        self.send_response(404 if data is None else 200)
        self.send_header("Content-Length", str(len(data or b"")))
        self.send_header("ETag", f'"{hashlib.sha256(data or b"").hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD() or b"")

    def log_message(self, *args):
        pass
