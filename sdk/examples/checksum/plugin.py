"""A Causyne plugin with one tool, on grpcio alone. README.md says how to generate plugin_pb2."""

import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor

import grpc

import plugin_pb2 as pb
import plugin_pb2_grpc as services

MAX_MESSAGE = 32 << 20


def sha256(path):
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


TOOLS = {"sha256": sha256}


class Tools(services.ToolsServicer):
    def Call(self, inputs, context):
        """The host sends `start` first. Whatever happens, it gets exactly one result."""
        start = next(inputs).start
        try:
            result = pb.CallResult(text=TOOLS[start.name](**json.loads(start.arguments)).encode())
        except Exception as error:
            result = pb.CallResult(text=f"{type(error).__name__}: {error}".encode(errors="replace"), is_error=True)
        yield pb.CallEvent(result=result)


def main():
    if os.environ.get("CAUSYNE_PLUGIN") != "causyne.plugin.v1":
        raise SystemExit("checksum is a Causyne plugin: causyne starts it when it is needed")
    server = grpc.server(ThreadPoolExecutor(8), options=[("grpc.max_receive_message_length", MAX_MESSAGE)])
    services.add_ToolsServicer_to_server(Tools(), server)
    socket = os.path.join(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "plugin.sock")
    server.add_insecure_port("unix:" + socket)
    server.start()
    # The handshake is the first line on stdout. Anything else goes to stderr, and from there to the log.
    print(f"1|1|unix|{socket}|grpc", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
