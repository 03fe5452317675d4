import asyncio
import threading

import pytest
from playwright.sync_api import expect

from tests.servers.mock import Say, verdict

pytestmark = [pytest.mark.browser, pytest.mark.once]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def fill(page, **values):
    for label, value in values.items():
        field = page.get_by_label(label.replace("_", " "), exact=True)
        field.select_option(value[0]) if isinstance(value, list) else field.fill(value)


def create(page, path, **values):
    page.goto(f"/admin/{path}")
    fill(page, **values)
    press(page, "Save")
    expect(page.get_by_text("was created")).to_be_visible()


def test_from_an_upload_to_the_judges_reason_for_a_regression(page, server, tmp_path):
    rude, rest = threading.Event(), threading.Event()

    async def reply(request):
        if request.path != "/run":
            polite = "Go away" not in request.text
            return verdict(polite, "Polite." if polite else "It sends the customer away.")
        while request.text == "Question 11" and not rest.is_set():
            await asyncio.sleep(0.02)
        return "Go away." if rude.is_set() else "Gladly."

    server.script = reply
    (tmp_path / "cases.csv").write_text(
        "Name;Customer says\n" + "".join(f"q{n};Question {n}\n" for n in range(12))
    )
    follow(page, "Upload a dataset")
    fill(page, Id="support")
    page.get_by_label("File").set_input_files(tmp_path / "cases.csv")
    fill(page, Task=["Customer says"])
    expect(page.get_by_text("Preview of 12 cases")).to_be_visible()
    page.locator("#id_column-id").select_option("Name")
    expect(page.get_by_text("q7")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text("support@1 was created: 12 cases")).to_be_visible()

    create(page, "harnesses/-/new/?kind=http", Id="agent", URL=f"{server.url}/run")
    create(page, "models/-/new/", Id="gpt", Model="local", Base_URL=f"{server.url}/v1")
    create(page, "judges/-/new/", Id="tone", Model=["gpt"], Rubric="The reply is polite.")
    follow(page, "Schedules")
    follow(page, "New schedule")
    fill(
        page,
        Name="Nightly",
        Dataset=["support"],
        Harness=["agent"],
        Cron="0 3 1 1 *",
        Timezone=["Asia/Seoul"],
    )
    page.get_by_label("tone").check()
    expect(page.locator("#fires li").filter(has_text="03:00 KST")).to_have_count(5)
    press(page, "Save")

    press(page, "Run now")
    expect(page.get_by_text("11 of 12")).to_be_visible()
    rest.set()
    expect(page.get_by_text("100.0% passed")).to_be_visible()
    rude.set()
    follow(page, "Nightly")
    press(page, "Run now")
    expect(page.get_by_text("regression")).to_be_visible()

    follow(page, "Home")
    follow(page, "The pass rate fell")
    broken = page.locator("section").filter(has=page.get_by_role("link", name="q3"))
    expect(broken).to_contain_text("Gladly.")
    expect(broken).to_contain_text("Go away.")
    follow(page, "q3")
    follow(page, "Trial 0 failed")
    expect(page.get_by_role("heading", name="Case q3")).to_be_visible()
    expect(page.get_by_text("It sends the customer away.")).to_be_visible()


def test_a_chore_and_a_sessions_schedules_on_a_phone(page, server):
    def reply(request):
        if request.text == "Remind me daily.":
            return Say(calls=[("create_schedule", {"message": "Stretch!", "cron_expression": "0 9 1 1 *"})])
        return "I did what you asked."

    server.script = reply
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    create(page, "models/-/new/", Id="gpt", Model="local", Base_URL=f"{server.url}/v1")
    create(page, "agents/-/new/", Id="eve", Model=["gpt"])
    press(page, "Start")
    follow(page, "New chore")
    fill(page, Name="links")
    press(page, "Save")
    press(page, "Run now")
    expect(page.get_by_text("I did what you asked.")).to_be_visible()

    page.get_by_role("button", name="Menu").press("Enter")
    page.get_by_role("link", name="Sessions").press("Enter")
    press(page, "New session")
    fill(page, Message="Remind me daily.")
    page.keyboard.press("Enter")
    expect(page.get_by_text("I did what you asked.")).to_be_visible()
    page.get_by_label("Session").get_by_role("link", name="Schedules").click()
    expect(page.get_by_role("row").filter(has_text="Stretch!")).to_contain_text("active")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    press(page, "Pause")
    expect(page.get_by_role("row").filter(has_text="Stretch!")).to_contain_text("paused")
    press(page, "Cancel")
    expect(page.get_by_text("There are none yet.")).to_be_visible()
