"""What the demo's model says. Like a real one, it knows only the messages that it is sent."""

import re
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

import orjson

from garim.formats.json_values import Json


class Call(NamedTuple):
    name: str
    arguments: Json


type Say = Callable[[str, str], str]
"""Chooses between Korean and English."""

type Scene = Generator[Call, str, str]
"""Yields each call, is sent its result, and returns the answer."""

_CONTRACTS = "from contract k join customer c on c.id = k.customer_id"
_TOKEN = re.compile(r"\[(이름|전화번호|이메일)-\d+\]")
_COLUMNS = {"이름": "name", "전화번호": "phone", "이메일": "email"}


def next_turn(messages: Sequence[Json], has_tools: bool) -> str | Call:
    """Play the scene that the last question asks for, up to the step that has no result yet."""
    last = max((i for i, m in enumerate(messages) if m["role"] == "user"), default=0)
    question = str(messages[last]["content"])
    korean = re.search("[가-힣]", re.sub(r"\[\w+-\d+\]", "", question))

    def say(ko: str, en: str) -> str:
        return ko if korean else en

    scene = _scene(question, say) if has_tools else None
    if scene is None:
        return _about_the_record(str(messages[0]["content"]), say) or _echo(question, say)
    result = ""
    try:
        step = next(scene)
        for result in (m["content"] for m in messages[last:] if m["role"] == "tool"):
            step = scene.send(result)
    except StopIteration as end:
        return str(end.value)
    except ValueError, LookupError:
        return say("도구가 이렇게 답해서 여기서 멈춥니다:", "I stopped, since the tool said:") + (
            f"\n\n> {result}"
        )
    return step


def _scene(question: str, say: Say) -> Scene | None:
    named = _TOKEN.search(question)
    where = f" where c.{_COLUMNS[named[1]]} = '{named[0]}'" if named else ""
    words = re.sub(r"\[\w+-\d+\]", "", question).lower()
    if re.search("메일|mail", words):
        return _mail(where, say)
    if re.search("엑셀|보고서|파일로|excel|report", words):
        return _report(where, say)
    if re.search("지점별|합계|branch", words):
        return _branches(say)
    return _renewals(where, say) if named or re.search("갱신|renew", words) else None


def _contracts(where: str, limit: int, say: Say) -> str:
    names = say("고객,전화번호,상품,월 보험료,갱신일", "Customer,Phone,Product,Premium,Renewal")
    columns = ("c.name", "c.phone", "k.product", "k.premium", "k.renewal_date")
    chosen = ", ".join(f'{c} as "{n}"' for c, n in zip(columns, names.split(","), strict=True))
    return f"select {chosen} {_CONTRACTS}{where} order by k.renewal_date limit {limit}"


def _renewals(where: str, say: Say) -> Scene:
    table = orjson.loads((yield Call("query", {"sql": _contracts(where, 5, say)})))
    if not table["rows"]:
        return say("해당하는 계약이 없습니다.", "No contract matches.")
    name, phone, *_, day = table["rows"][0]
    return "\n\n".join(
        [
            say("갱신일이 가까운 순서로 정리했습니다.", "Here they are, soonest renewal first."),
            _markdown(table),
            say(
                f"**{day}**에 갱신되는 {name} 고객님({phone})께 먼저 연락해 보세요.",
                f"Call {name} on {phone} first: that contract renews on **{day}**.",
            ),
        ]
    )


def _branches(say: Say) -> Scene:
    headings = say("지점,계약 수,월 보험료", "Branch,Contracts,Monthly premium")
    branch, count, total = headings.split(",")
    sql = (
        f'select c.branch as "{branch}", count(*) as "{count}", sum(k.premium) as "{total}" '
        f"{_CONTRACTS} group by c.branch order by 3 desc"
    )
    table = orjson.loads((yield Call("query", {"sql": sql})))
    top = table["rows"][0][0]
    verdict = say(f"월 보험료가 가장 많은 곳은 **{top}**입니다.", f"**{top}** takes in the most.")
    return f"{verdict}\n\n{_markdown(table)}"


def _report(where: str, say: Say) -> Scene:
    title = say("갱신 대상 고객", "Renewals")
    report = {"name": f"{title}.xlsx", "title": title, "sql": _contracts(where, 20, say)}
    orjson.loads((yield Call("write_report", report)))
    return say(
        "엑셀로 만들었습니다. 파일에는 토큰만 들어 있고, 내려받는 사람의 권한만큼 복원됩니다.",
        "The workbook is ready. It holds tokens, restored as far as each reader's rights go.",
    )


def _mail(where: str, say: Say) -> Scene:
    sql = (
        "select c.name, c.email, k.policy_no, k.product, k.premium, k.renewal_date "
        f"{_CONTRACTS}{where} order by k.renewal_date limit 1"
    )
    table = orjson.loads((yield Call("query", {"sql": sql})))
    name, email, number, product, premium, day = table["rows"][0]
    columns = say("고객,증권번호,상품,월 보험료,갱신일", "Customer,Policy,Product,Premium,Renewal")
    report = {
        "name": say("계약 내용.xlsx", "Your contract.xlsx"),
        "columns": columns.split(","),
        "rows": [[name, number, product, premium, day]],
    }
    attachment = orjson.loads((yield Call("write_report", report)))["name"]
    body = say(
        f"{name} 고객님, 안녕하세요.\n\n가입하신 {product}(증권번호 {number})이 {day}에 "
        "갱신됩니다.\n계약 내용은 첨부 파일에서 확인해 주세요.",
        f"Dear {name},\n\nYour {product} (policy {number}) renews on {day}.\n"
        "The details are attached.",
    )
    subject = say(f"{product} 갱신 안내", f"Renewal of your {product}")
    mail = {"to": email, "subject": subject, "body": body, "attachment": attachment}
    result = yield Call("send_mail", mail)
    if "held until" not in result:
        return say("메일 도구가 이렇게 답했습니다:", "The mail tool said:") + f"\n\n> {result}"
    return say(
        f"{name} 고객님({email})께 보낼 안내 메일을 준비했습니다. 승인하면 전송됩니다.",
        f"The mail to {name} ({email}) is ready, and goes out once it is approved.",
    )


def _about_the_record(system: str, say: Say) -> str | None:
    if not (record := system.partition("이 고객:\n")[2]):
        return None
    return say(
        f"제가 이 고객에 대해 아는 것은 이것뿐입니다.\n\n{record}\n\n"
        "등급에 맞는 혜택을 먼저 안내하고, 메모가 있으면 그 요청을 따라 주세요.",
        f"This is all that I know of this customer.\n\n{record}\n\n"
        "Start with the benefits of their grade, and follow any request in the memo.",
    )


def _echo(question: str, say: Say) -> str:
    quoted = "".join(f"> {line}\n" for line in question[:2000].splitlines())
    return say(
        f"저는 대본대로만 답하는 데모 모델입니다. 제가 받은 글은 이렇습니다.\n\n{quoted}\n"
        "갱신 고객, 지점별 합계, 엑셀 보고서, 안내 메일을 요청해 보세요.",
        f"I am a demo that follows a script. This is what reached me:\n\n{quoted}\n"
        "Ask me for renewals, totals by branch, an Excel report or a mail.",
    )


def _markdown(table: Json) -> str:
    rules = ["--:" if isinstance(cell, int) else "--" for cell in table["rows"][0]]
    rows = ([f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in table["rows"])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (table["columns"], rules, *rows))
