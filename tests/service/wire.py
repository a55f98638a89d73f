"""Raw HTTP requests, for incomplete uploads."""

import http.client
import socket
from contextlib import contextmanager

import httpx

BODY = b'{"losses": {"a": [0, 1], "b": [1, 1]}}'
JSON = {"content-type": "application/json"}
FORM = {"content-type": "multipart/form-data; boundary=cut"}
MIB = 2**20


def build_form(*parts):
    """Each part is a name, a file name or None, and the content."""
    text = b""
    for name, filename, content in parts:
        names = f'name="{name}"' + (f'; filename="{filename}"' if filename is not None else "")
        text += f"--cut\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode()
        text += content + b"\r\n"
    return text + b"--cut--\r\n"


@contextmanager
def open_request(url, length, path="/v1/select", headers=JSON):
    """Send only the headers of a request. Without a length, the body is chunked."""
    framing = f"content-length: {length}" if length else "transfer-encoding: chunked"
    lines = [f"POST {path} HTTP/1.1", "host: test", "expect: 100-continue", framing]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=60) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        yield connection


@contextmanager
def open_admitted_request(url, length, **request):
    """The server sends 100 Continue only after it has reserved capacity for the body."""
    with open_request(url, length, **request) as connection:
        continue_response = b"HTTP/1.1 100 Continue\r\n\r\n"
        assert connection.recv(len(continue_response), socket.MSG_WAITALL) == continue_response
        yield connection


def read_response(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        content = response.read()
        return httpx.Response(response.status, headers=response.getheaders(), content=content)


def post_select(url, body=BODY):
    return httpx.post(f"{url}/v1/select", content=body, headers=JSON, timeout=60)
