import pytest

from garim.errors import InputRefused
from garim.policy.models import Model, UnknownModel, route
from garim.policy.rights import Identity

HERE, THERE = "http://localhost:8080/v1", "https://gateway.example/v1"
MODELS = {
    "main": Model(base_url=THERE),
    "local": Model(base_url="http://127.0.0.1:8080"),
    "big": Model(base_url=HERE, model="llama-70b", roles=("manager",)),
    "inhouse": Model(base_url="http://inhouse.example", exempt=("person",)),
    "claude": Model(api="anthropic"),
}


def routed(asked, role):
    name, _, provider_name = route(MODELS, Identity("u", "u", (role,)).may_use, asked, "openai")
    return name, provider_name


@pytest.mark.parametrize(
    ("asked", "role", "expected"),
    [
        ("main", "staff", ("main", "main")),
        ("local", "staff", ("local", "local")),
        ("gpt-4o", "staff", ("main", "gpt-4o")),
        ("meta/llama", "staff", ("main", "meta/llama")),
        ("LLAMA-70B", "staff", ("main", "LLAMA-70B")),
        ("INHOUSE", "staff", ("main", "INHOUSE")),
        ("big", "manager", ("big", "llama-70b")),
        ("llama-70b", "manager", ("big", "llama-70b")),
        ("local/qwen", "manager", ("local", "qwen")),
    ],
)
def test_a_name_leads_to_one_entry(asked, role, expected):
    assert routed(asked, role) == expected


@pytest.mark.parametrize("asked", ["big", "llama-70b", "local/LLAMA-70B", "inhouse/gpt", "claude"])
def test_no_spelling_dodges_roles_or_gains_an_exemption(asked):
    with pytest.raises(UnknownModel) as caught:
        routed(asked, "staff")
    assert "big" not in str(caught.value)


def test_a_name_that_fits_two_providers_is_not_guessed():
    with pytest.raises(InputRefused, match="main/MODEL"):
        routed("gpt-4o", "manager")


@pytest.mark.parametrize(
    ("api", "base_url", "expected"),
    [
        ("openai", None, "https://api.openai.com/v1/x"),
        ("openai", "http://h:1", "http://h:1/v1/x"),
        ("openai", "http://h/v1beta/openai/", "http://h/v1beta/openai/x"),
        (
            "openai",
            "http://h/deployments/d?api-version=1",
            "http://h/deployments/d/x?api-version=1",
        ),
        ("anthropic", "http://h/anthropic", "http://h/anthropic/v1/x"),
        ("anthropic", "http://h/v1", "http://h/v1/x"),
    ],
)
def test_a_base_url_is_read_as_people_write_it(api, base_url, expected):
    assert Model(api=api, base_url=base_url).url("x") == expected
