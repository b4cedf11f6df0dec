"""A real SeaweedFS of one's own, on loopback: S3, and an Iceberg REST catalog."""

import json
import os
import shutil
import socket
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

from support import wait_until

ACCESS_KEY, SECRET_KEY = "tester", "Open-Sesame-S3"
LISTENERS = ["master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"]
LISTENERS += ["s3.port", "s3.port.grpc", "s3.port.iceberg"]


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Seaweed:
    def __init__(self, folder):
        self.folder, self.buckets = folder, 0
        self.program = shutil.which("weed", path=f"{sys.prefix}/seaweedfs/bin:{os.environ['PATH']}")
        self.ports = dict(zip(LISTENERS, free_ports(len(LISTENERS)), strict=True))
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.catalog = f"http://127.0.0.1:{self.ports['s3.port.iceberg']}"
        self.environment = {
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def __enter__(self):
        user = {
            "name": "admin",
            "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
            "actions": ["Admin"],
        }
        config = Path(self.folder, "s3.json")
        config.write_text(json.dumps({"identities": [user]}))
        # Its default address is not loopback.
        command = [self.program, "server", f"-dir={self.folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
        command += [f"-s3.config={config}", "-master.peers=none", "-master.telemetry=false", "-volume.max=1000"]
        command += ["-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=0"]
        command += [f"-{name}={port}" for name, port in self.ports.items()]
        # Between the volumes that it would make at once, it may wait for 15 seconds.
        environment = {**os.environ, "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
        with Path(self.folder, "log").open("w") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        wait_until(self.answers)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def answers(self):
        assert self.process.poll() is None, Path(self.folder, "log").read_text()
        with suppress(OSError), urllib.request.urlopen(f"{self.catalog}/v1/config"):
            return True

    def shell(self, line):
        master = f"-master=127.0.0.1:{self.ports['master.port']}.{self.ports['master.port.grpc']}"
        subprocess.run([self.program, "shell", master], input=line.encode(), capture_output=True, check=True)

    def files(self):
        from pyarrow.fs import S3FileSystem

        settings = {"endpoint_override": self.endpoint, "region": "us-east-1", "allow_bucket_creation": True}
        return S3FileSystem(access_key=ACCESS_KEY, secret_key=SECRET_KEY, **settings)

    def new_folder(self):
        """In a plain bucket."""
        if not self.buckets:
            self.files().create_dir("plain")
            self.shell("s3tables.bucket -create -name warehouse -account admin")
        self.buckets += 1
        return f"s3://plain/lake {self.buckets}"
