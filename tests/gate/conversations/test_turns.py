from garim.formats.providers.turns import ToolCall
from garim.gate.conversations.turns import INTERRUPTED, Turn, messages_of

CALLS = Turn("assistant", calls=[ToolCall("a", "query", {}), ToolCall("b", "query", {})])


def spelled(*turns):
    return [(message.role, message.call_id or message.text) for message in messages_of(turns)]


def test_a_call_that_was_cut_off_is_answered_before_the_next_message():
    turns = [CALLS, Turn("tool", "1", call_id="a"), Turn("note"), Turn("user", "again")]
    assert spelled(*turns) == [("assistant", ""), ("tool", "a"), ("tool", "b"), ("user", "again")]
    assert list(messages_of(turns))[2].text == INTERRUPTED


def test_an_outcome_that_arrives_between_calls_waits_for_their_results():
    results = [Turn("tool", "1", call_id=id) for id in "ab"]
    assert spelled(CALLS, results[0], Turn("outcome", "sent"), results[1])[1:] == [
        ("tool", "a"),
        ("tool", "b"),
        ("user", "sent"),
    ]
