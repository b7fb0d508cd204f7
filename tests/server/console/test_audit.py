import re

import pytest

from garim.paths import ACTIONS, PATHS
from tests.insurer import events


@pytest.fixture
def root(console, gate):
    mina = gate.session("mina", client="192.0.2.7")
    mina.query("crm", "select name, id from customer", [{"match": "id", "mode": "drop"}])
    mina.release(gate.session("mina").mask("010-2345-6789"))
    gate.session("joon").mask("doyun@example.com")
    return console.client("root")


def rows(response):
    return [int(number) for number in re.findall(r"/audit/rows/(\d+)", response.text)]


def test_filters_choose_the_rows(root):
    expected = {
        "": [4, 3, 2, 1],
        "user=joon": [4],
        "user=sora": [],
        "path=text&kind=phone": [2],
        "action=restored": [3],
        "until=2001-01-01": [],
        "since=2001-01-01&before=3": [2, 1],
    }
    assert {query: rows(root.get(f"/audit?{query}")) for query in expected} == expected


def test_an_unknown_filter_is_an_error_on_the_page_and_in_the_export(root):
    wrong = "pth=text path=txt action=x kind=x since=soon before=x about=AAAA about=가 user=mna"
    for query in (*wrong.split(), "path=text&path=query", "customer=x"):
        assert root.get(f"/audit?{query}").status_code == 400, query
        assert root.submit(f"/audit/export?{query}").status_code == 400, query


def test_a_row_shows_who_acted_and_where_each_column_s_rule_came_from(root):
    page = " ".join(re.sub(r"<[^>]+>", " ", root.get("/audit/rows/1").text).split())
    assert "접속 주소 192.0.2.7" in page
    assert "name 토큰 이름 crm 연결 customer.name id 제외 단계 또는 호출 id" in page
    assert root.get("/audit/rows/99").status_code == 404


def test_every_path_and_action_can_be_chosen(root):
    offered = re.findall(r'<option value="(\w+)"', root.get("/audit").text)
    assert {*PATHS, *ACTIONS} <= set(offered)


def test_a_customer_search_is_audited_and_its_address_serves_one_administrator(console, gate, root):
    address = root.submit("/audit/filter", {"customer": "01023456789"}).headers["location"]
    assert rows(root.get(address)) == [5, 3, 2]
    assert events(gate, path="audit")[0].detail == {"searched": "customer"}
    gate.file.write_text(gate.file.read_text().replace("[staff]", "[admin]"))
    gate.reload()
    assert console.client("joon").get(address).status_code == 400


def test_a_value_in_the_wrong_field_reaches_no_address(root):
    for field in ("user", "path", "since", "kind", "about", "other"):
        response = root.submit("/audit/filter", {field: "010-2345-6789"})
        assert response.status_code == 400, field
        assert "2345-6789" not in f"{response.headers} {response.text}", field


def test_days_are_the_reader_s(root):
    days = {"since": "2027-01-31", "until": "2027-01-31", "zone": "Asia/Seoul"}
    assert root.submit("/audit/filter", days).headers["location"] == (
        "/audit?since=2027-01-31T00%3A00%3A00%2B09%3A00&until=2027-01-31T23%3A59%3A59.999999%2B09%3A00"
    )


def test_the_chain_s_state_is_shown_and_an_edit_is_found(gate, root):
    assert "검사를 하지 않았습니다" in root.get("/audit").text
    root.submit("/audit/verify")
    assert "기록 4건 모두" in root.get("/audit").text
    with gate.store.database.write() as transaction:
        transaction.run("UPDATE audit SET user_name = 'x' WHERE seq = 2")
    assert "2번 기록이 고쳐졌습니다" in root.submit("/audit/verify").text
    assert "고쳐졌거나" in root.get("/audit").text
