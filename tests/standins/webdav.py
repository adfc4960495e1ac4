"""rclone's own WebDAV server over a folder, on loopback. It can be stopped and started again at the same address."""

import socket
import subprocess
import time

from hrassistant.runtime.conda.programs import RCLONE, install_software


class WebDav:
    def __init__(self, folder):
        self.folder, self.process = folder, None
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.variables = {
            "RCLONE_CONFIG": str(folder.with_name("rclone.conf")),
            "RCLONE_CONFIG_SHARE_TYPE": "webdav",
            "RCLONE_CONFIG_SHARE_URL": f"http://127.0.0.1:{self.port}",
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        options = [f"--addr=127.0.0.1:{self.port}", "--dir-cache-time=0s", "--read-only", "--config=", "--quiet"]
        self.process = subprocess.Popen([install_software(RCLONE) / "rclone", "serve", "webdav", self.folder, *options])
        while self.process.poll() is None:
            with socket.socket() as client:
                if not client.connect_ex(("127.0.0.1", self.port)):
                    return
            time.sleep(0.05)
        raise AssertionError("The WebDAV server did not start.")

    def stop(self):
        self.process.kill()
        self.process.wait()
