import email.policy
import html
import json
import re

import garim
from garim.demo.console import prepare
from garim.demo.data import create_demo


def test_the_demo_logs_in_answers_its_own_examples_and_mails(
    tmp_path, open_console, capsys, request
):
    gate = garim.Gate.open(create_demo(tmp_path))
    request.addfinalizer(gate.close)
    mina = open_console(gate).client()
    prepare(gate)
    password = re.search(r"password +(\S+)", capsys.readouterr().err)[1]
    assert mina.submit("/login", {"user": "mina", "password": password}).status_code == 303
    assert "데모용 대본 모델" in mina.get("/chat").text

    pages = []
    for name, assistant in gate.policy.assistants.items():
        for example in assistant.examples:
            answer = mina.submit("/chat", {"assistant": name, "text": example, "record.id": "1"})
            pages.append(
                html.unescape(mina.get(json.loads(answer.text.split("\n")[0])["url"]).text)
            )
    wanted = [
        "갱신되는",
        "renews on",
        ".xlsx",
        "the most",
        "/approvals/",
        "ready",
        "등급: ",
        "grade",
    ]
    assert [word in page for word, page in zip(wanted, pages, strict=True)] == [True] * 8
    assert not re.search("실행되지 않음|마치지 못했습니다", "".join(pages))

    mina.submit(re.search(r"/approvals/\w+", pages[4])[0] + "/approve")
    [file] = (tmp_path / "outbox").iterdir()
    mail = email.message_from_bytes(file.read_bytes(), policy=email.policy.default)
    assert re.fullmatch(r"customer\d+@example.com", mail["to"])
    assert next(mail.iter_attachments()).get_content().startswith(b"PK")
