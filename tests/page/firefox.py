"""A stock Firefox, driven over WebDriver BiDi. Playwright requires its own patched build."""

import base64
import json
import shutil
import subprocess
import time
from contextlib import closing, contextmanager

import websocket

EXECUTABLE = shutil.which("firefox-esr") or shutil.which("firefox")
# DNS is disabled, so that Firefox makes no external requests.
PREFERENCES = 'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'
WAIT_FOR = """async (selector) => {
  while (!document.querySelector(selector)) await new Promise((resolve) => setTimeout(resolve, 20));
  return document.querySelector(selector);
}"""


@contextmanager
def launch_firefox(profile):
    (profile / "user.js").write_text(PREFERENCES)
    endpoint_file = profile / "WebDriverBiDiServer.json"
    command = [EXECUTABLE, "--headless", "--remote-debugging-port=0", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            while not (endpoint_file.exists() and endpoint_file.read_text()):
                assert process.poll() is None, "Firefox did not start"
                time.sleep(0.05)
            url = "ws://{ws_host}:{ws_port}/session".format(**json.loads(endpoint_file.read_text()))
            with closing(websocket.create_connection(url, 60, suppress_origin=True)) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self._send_command("session.new", capabilities={})
        self._tab = self._send_command("browsingContext.create", type="tab")["context"]

    def _send_command(self, method, **parameters):
        """No event is subscribed to, so the next message is the reply."""
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        reply = json.loads(self._socket.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def _call_function(self, function, argument):
        result = self._send_command(
            "script.callFunction",
            functionDeclaration=function,
            arguments=[argument],
            target={"context": self._tab},
            awaitPromise=True,
        )
        assert result["type"] == "success", result
        return result["result"]

    def _find_element(self, selector):
        return {
            "sharedId": self._call_function(WAIT_FOR, {"type": "string", "value": selector})[
                "sharedId"
            ]
        }

    def _perform_actions(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send_command("input.performActions", context=self._tab, actions=[source])

    def open_url(self, url):
        self._send_command("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self._send_command("browsingContext.reload", context=self._tab, wait="complete")

    def get_property(self, selector, member="textContent"):
        """Wait for the element, and return its `member`."""
        function = f"(element) => JSON.stringify(element.{member} ?? null)"
        return json.loads(self._call_function(function, self._find_element(selector))["value"])

    def click(self, selector):
        self.get_property(selector, "scrollIntoView({ block: 'center' })")
        origin = {"type": "element", "element": self._find_element(selector)}
        button_actions = [
            {"type": event_type, "button": 0} for event_type in ("pointerDown", "pointerUp")
        ]
        self._perform_actions(
            "pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *button_actions]
        )

    def type_text(self, selector, text):
        self.click(selector)
        self._perform_actions(
            "key",
            [
                {"type": event_type, "value": key}
                for key in text
                for event_type in ("keyDown", "keyUp")
            ],
        )

    def choose_file(self, selector, path):
        element = self._find_element(selector)
        self._send_command("input.setFiles", context=self._tab, element=element, files=[str(path)])

    def print_pdf(self):
        return base64.b64decode(
            self._send_command("browsingContext.print", context=self._tab)["data"]
        )
