"""Headless Chromium on a real `everdict serve`."""

import shutil
import socket

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.waiting import wait_for

PASSWORD = "a long password"


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def page(install):
    """Signed in as the operator. Any console error, or any request to another address, fails the test."""
    account = ("createsuperuser", "--noinput", "--username=root", "--email=root@example.com")
    made = install.run(*account, env={"DJANGO_SUPERUSER_PASSWORD": PASSWORD})
    assert made.code == 0, made.err
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    install.start("serve", "--port", port)
    wait_for(lambda: _answers(port))
    origin, problems = f"http://127.0.0.1:{port}", []
    # Chromium's own background calls find no host either.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[offline])
        page = browser.new_page(base_url=origin, viewport={"width": 1360, "height": 900})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("request", lambda request: request.url.startswith(origin) or problems.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("/")
        page.get_by_label("Username").fill("root")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url("/admin/")
        yield page
        browser.close()
    assert problems == []
