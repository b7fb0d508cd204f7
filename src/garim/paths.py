"""The paths that data takes and the actions on them, as the audit names and labels them."""

from typing import NamedTuple


class Label(NamedTuple):
    """A name as people read it."""

    ko: str
    en: str


PATHS = {
    "text": Label("입력한 글", "Typed text"),
    "record": Label("고객 레코드", "Customer record"),
    "table": Label("표", "Table"),
    "query": Label("쿼리", "Query"),
    "template": Label("쿼리 템플릿", "Query template"),
    "schema": Label("테이블 설명", "Table description"),
    "file": Label("파일", "File"),
    "report": Label("보고서", "Report"),
    "answer": Label("답변", "Answer"),
    "tool_call": Label("도구 호출", "Tool call"),
    "tool_result": Label("도구 결과", "Tool result"),
    "model_request": Label("모델 요청", "Model request"),
    "model_reply": Label("모델 응답", "Model reply"),
    "approval": Label("승인", "Approval"),
    "conversation": Label("대화", "Conversation"),
    "playbook": Label("플레이북", "Playbook"),
    "policy": Label("정책", "Policy"),
    "vault": Label("보관소", "Vault"),
    "account": Label("계정", "Account"),
    "audit": Label("감사 기록", "Audit"),
}

ACTIONS = {
    "read": Label("조회", "Read"),
    "masked": Label("가림", "Masked"),
    "restored": Label("복원", "Restored"),
    "approval": Label("승인", "Approval"),
    "refused": Label("거부", "Refused"),
    "named": Label("테이블명 노출", "Table name shown"),
    "changed": Label("변경", "Changed"),
    "ran": Label("실행", "Ran"),
    "login": Label("로그인", "Login"),
}
