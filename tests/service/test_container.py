"""What can be checked of the container and the recipes without an engine."""

import json
import re
import subprocess
import sys

import httpx
import yaml

from tests.conftest import ROOT, run_server

RECIPES = (ROOT / "docs" / "deploy.md").read_text(encoding="utf-8")


def test_the_health_check_fails_only_when_the_server_is_down():
    text = (ROOT / "Dockerfile").read_text(encoding="utf-8").replace("\\\n", "")
    _, *arguments = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", text, re.MULTILINE)[1])
    with run_server("--root-path", "/prefix") as (url, _):
        environment = {"PORT": str(httpx.URL(url).port)}
        assert subprocess.run([sys.executable, *arguments], env=environment).returncode == 0
    down = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
    assert down.returncode == 1


def test_the_manifests_are_yaml():
    blocks = re.findall(r"```yaml\n(.*?)```", RECIPES, re.DOTALL)
    kinds = [manifest["kind"] for block in blocks for manifest in yaml.safe_load_all(block)]
    assert kinds == ["Deployment", "Service", "InferenceService"]


def test_the_routes_that_the_recipes_name_exist(api):
    routes = set(re.findall(r"(?:path: |-route=)(/[\w/]+)", RECIPES))
    assert len(routes) == 2
    assert all(api.request("GET", route).status_code in (200, 405) for route in routes)
