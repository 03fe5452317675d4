from chores.agents import drivers
from tests.chores.stage import race


def test_a_message_that_arrives_in_mid_turn_is_answered_once_and_in_order(stage, talk):
    def interject(request):
        race(1, lambda: [talk.post("messages", text=text) for text in ("two", "three")])
        return "re: one"

    stage.server.script = [interject, lambda request: f"re: {request.text}"]
    assert talk.post("messages", text="one").status_code == 202
    stage.work()
    seen = [
        [message["content"] for message in request.json["messages"][1:]] for request in stage.server.requests
    ]
    assert seen == [["one"], ["one", "re: one", "two"], ["one", "re: one", "two", "re: two", "three"]]
    assert talk.list("messages?role=assistant", "text") == ["re: one", "re: two", "re: three"]


def test_a_message_is_refused_while_the_chat_driver_is_off(stage, talk):
    assert talk.post("messages", text=" ").status_code == 400
    drivers.stop(stage.operator, stage.agent)
    assert (talk.post("messages", text="Hello").status_code, talk.list("messages")) == (409, [])


def test_a_message_sent_twice_with_one_key_is_one_message(talk):
    def send(text):
        return talk.api.post(f"{talk.path}/messages", {"text": text}, headers={"Idempotency-Key": "k"})

    assert [send(text).status_code for text in ("a", "a", "b")] == [202, 202, 409]
    assert talk.list("messages", "text") == ["a"]


def test_deleting_a_session_ends_its_work(stage, talk):
    talk.post(f"schedules/{talk.daily().json()['id']}/fire")
    assert talk.api.delete(talk.path).status_code == 204
    assert stage.work() == []
