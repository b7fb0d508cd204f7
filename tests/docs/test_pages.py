"""Every page's examples run or parse. A new page or block is picked up with no change here."""

import doctest
import json
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from typer.main import get_command
from typer.testing import CliRunner

import garim
from garim.cli.app import app
from garim.policy.connections import Connection
from garim.policy.model import Policy
from garim.policy.parse import parse_policy
from tests.docs.examples import PAGES, PLACEHOLDER, ROOT, SHELLS, commands, examples

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))

NEVER_END = ("serve", "mcp")
NAMED_IN_PASSING = {
    "roles": {"agent": {}, "compliance": {}},
    "models": {"main": {"api": "openai"}},
    "connections": {
        "faq": {"url": "sqlite:///faq.db"},
        "crm": {"templates": {"customer_card": {"sql": "select * from customer"}}},
    },
}


def merged(under, over):
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: merged(under.get(key), value) for key, value in over.items()}


def as_policy(example):
    """Put a YAML block where it belongs: at the top, in a connection, or among its rules."""
    block = yaml.safe_load(example.text)
    if isinstance(block, list):
        block = {"rules": block}
    if block.keys() == {"repos"}:  # pre-commit's file
        return {}
    if block.keys() & Policy.model_fields or not block.keys() & Connection.model_fields:
        return block
    return {"connections": {"crm": block}}


def parse(command, whole):
    """Read a command line as the CLI would, and run nothing."""
    name, *words = ("1" if PLACEHOLDER.fullmatch(word) else word for word in command.words)
    node = get_command(app)
    while words and hasattr(node, "get_command") and not words[0].startswith("-"):
        node = node.get_command(None, name := words.pop(0))
        assert node, f"there is no command {name}"
    if words or whole:
        try:
            node.make_context(name, words)
        except Exception as error:
            ended_early = type(error).__name__ == "MissingParameter" and not whole
            assert ended_early or getattr(error, "exit_code", 1) == 0, error


def run_commands(example):
    policy = Path("garim.yaml")
    before = policy.read_bytes()
    for command in commands(example):
        program, *words = command.words
        if program == "garim" and not command.is_template and words[0] not in NEVER_END:
            if words[0] == "init":
                policy.unlink()
            result = CliRunner().invoke(app, words, command.stdin, catch_exceptions=False)
            assert result.exit_code == 0, f"{example.place}: {words}: {result.output}"
    policy.write_bytes(before)


def run_python(example, names):
    if example.text.startswith(">>>"):
        shown = doctest.DocTestParser().get_doctest(example.text, names, example.place, None, 0)
        assert not doctest.DocTestRunner().run(shown).failed
        return
    exec(compile(example.text, example.place, "exec"), names)
    for name in re.findall(r"^def (test_\w+)", example.text, re.M):
        names[name](names["session"])


@each_page
def test_the_examples_run_in_order_on_the_demo(page, stage, request):
    found = list(examples(page))
    for example in found:
        # The rest of a page's YAML is not put in force, since it names real hosts and programs.
        if example.language == "yaml":
            crm = as_policy(example).get("connections", {}).get("crm", {})
            stage["connections"]["crm"]["templates"] |= crm.get("templates", {})
    Path("garim.yaml").write_text(json.dumps(stage))
    for example in found:
        if example.language in SHELLS:
            run_commands(example)
    if code := [example for example in found if example.language == "python"]:
        names = request.getfixturevalue("given")()
        for example in code:
            if "spacy" in example.text:
                pytest.importorskip("en_core_web_sm")
            run_python(example, names)


@each_page
def test_every_policy_and_json_block_parses(page, stage):
    del stage["dictionaries"]
    for example in examples(page):
        if example.language == "yaml":
            whole = merged(merged(stage, NAMED_IN_PASSING), as_policy(example))
            variables = dict.fromkeys(re.findall(r"\w+", example.text), "set")
            parse_policy(json.dumps(whole), Path(example.place), variables)
        elif example.language == "json":
            json.loads(example.text)


@each_page
def test_every_command_and_option_exists(page):
    for example in examples(page):
        for command in commands(example):
            match command.words:
                case ["garim", *_]:
                    parse(command, whole=example.language in SHELLS)
                case ["python", "-m", module, *_] if module != "spacy":
                    assert find_spec(module), example.place


@pytest.mark.parametrize(
    "markdown",
    [
        "```bash\ngarim demo\n```",
        "```sh\ngarin demo\n```",
        "```sh\ngarim query\n```",
        "    garim audit lisst",
        "| a |\n|---|\n| `garim audit list --jsonlines` |",
    ],
)
def test_a_wrong_or_untested_example_is_noticed(tmp_path, markdown):
    (page := tmp_path / "new.md").write_text(markdown)
    with pytest.raises(AssertionError):
        test_every_command_and_option_exists(page)


def test_the_example_policy_opens_and_masks_as_it_stands(stage):
    first = next(it for it in examples(ROOT / "docs/policy.md") if it.language == "yaml")
    Path("garim.yaml").write_text(first.text, "utf-8")
    with garim.Gate.open() as gate:
        table = gate.session("joon").query("crm", "select phone, grade from customer limit 1")
    assert table.rows == [("[전화번호-1]", "****")]


@each_page
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
