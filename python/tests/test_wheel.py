"""The wheel, installed by itself in a new environment outside the checkout."""

import json
import os
import subprocess
import sys
import urllib.request
import venv

import pytest

from conftest import ROOT


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    (wheel,) = (ROOT / "python" / "dist").glob("*.whl")
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-index", wheel], check=True, env=clean())
    return folder / "bin"


def clean(**changes):
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | changes


def run(*command, **environment):
    return subprocess.run(
        command, cwd=command[0].parent, env=clean(**environment), capture_output=True, text=True
    )


def test_report_needs_no_other_package(programs, examples):
    code = "import ckptscope, sys; print(ckptscope.report(sys.argv[1]).verdict.severity)"
    assert run(programs / "python", "-c", code, examples / "spoiled-run").stdout == "error\n"


def test_command_keeps_its_exit_codes(programs, examples):
    done = run(programs / "ckptscope", "report", "--check", examples / "spoiled-run")
    assert (done.returncode, json.loads(done.stdout)["format"]) == (1, "ckptscope-report")


def test_command_serves_the_page(programs, examples):
    command = [programs / "ckptscope", "--no-open", "--port", "0", examples / "gguf"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=clean()) as server:
        try:
            link = next(word for line in server.stdout for word in line.split() if "://" in word)
            assert b"<title>ckptscope" in urllib.request.urlopen(link).read()
        finally:
            server.terminate()


def test_command_says_how_to_get_node(programs):
    done = run(programs / "ckptscope", "--help", PATH="")
    assert done.returncode == 2
    assert "nodejs.org" in done.stderr
    assert "Traceback" not in done.stderr


def test_recorder_is_inside(programs):
    code = "import importlib.util as u; print(u.find_spec('ckptscope_recorder').origin)"
    assert "site-packages" in run(programs / "python", "-c", code).stdout


def test_site_offers_the_same_wheel():
    (wheel,) = (ROOT / "python" / "dist").glob("*.whl")
    assert (ROOT / "dist" / wheel.name).read_bytes() == wheel.read_bytes()
