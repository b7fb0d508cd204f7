"""What the check knows of each library, as patterns over paths such as `openai.OpenAI().chat`."""

import re
from functools import lru_cache
from typing import NamedTuple


class Library(NamedTuple):
    """How a library's models are called."""

    name: str
    root: re.Pattern[str]
    """Matches the start of any path that leads to one of its models."""
    calls: re.Pattern[str]
    """Matches the end of a path that sends a prompt."""
    telltale: re.Pattern[str]
    """Matches the end of such a path even when the client's origin cannot be seen."""
    prompt_at: int = 0
    """The first positional argument that is part of the prompt."""


def _library(name: str, root: str, calls: str, telltale: str = "(?!)", at: int = 0) -> Library:
    ends = (re.compile(rf"\.(?:{pattern})$") for pattern in (calls, telltale))
    return Library(name, re.compile(root), next(ends), next(ends), at)


_SEND = r"(?:with_\w+_response\.)?(?:a?create|parse|stream)"
LANGCHAIN_PACKAGE = re.compile(r"(?:langchain\w*|langgraph|deepagents)\.")
LANGCHAIN_RUNNABLE = "langchain.runnable()"
"""A chain or an agent that has a model inside."""
LANGCHAIN = _library(
    "LangChain",
    LANGCHAIN_PACKAGE.pattern
    + r"(?:\w+\.)*(?:Chat(?!Prompt|Message|Generation|Result)\w+|\w*ChatOpenAI|\w*ChatModel"
    r"|\w*LLM|\w*Embeddings|(?:Azure)?OpenAI|Anthropic|Bedrock|Ollama|VertexAI|GoogleGenerativeAI"
    r"|BaseLanguageModel|init_chat_model|init_embeddings|runnable)\(\)",
    r"a?(?:invoke|stream|stream_events|stream_log|batch|batch_as_completed|generate"
    r"|generate_prompt|predict|predict_messages|run|transform|embed_query|embed_documents"
    r"|add_texts|add_documents|similarity_search\w*)",
)
LIBRARIES = (
    LANGCHAIN,
    _library(
        "Anthropic",
        r"anthropic\.",
        rf"(?:messages|completions|batches)\.(?:{_SEND}|count_tokens|tool_runner)",
        rf"messages\.(?:{_SEND}|count_tokens|tool_runner)",
    ),
    _library(
        "OpenAI",
        r"openai\.",
        rf"(?:completions|responses|embeddings|moderations|speech|messages|runs|items"
        rf"|conversations|input_tokens|ChatCompletion|Completion|Embedding)\.(?:{_SEND}|count"
        r"|compact|create_and_poll)|images\.(?:generate|edit)|assistants\.create"
        r"|threads\.create(?:_and_run\w*)?|(?<=OpenAI\(\)\.)post",
        rf"(?:completions|responses|embeddings)\.{_SEND}",
    ),
    _library("OpenAI", r"agents\.Runner\b", r"run(?:_sync|_streamed)?", at=1),
    _library(
        "Gemini",
        r"google\.(?:genai|generativeai)\.|vertexai\.",
        r"(?:generate_(?:content|text|images)|send_message|embed_content|count_tokens"
        r"|get_embeddings|predict)(?:_stream|_async)?|(?:interactions|caches|batches)\.create",
        r"generate_content(?:_stream|_async)?",
    ),
    _library(
        "Bedrock",
        r"(?:aio)?boto(?:3|core)\.",
        r"invoke_model(?:_with_response_stream)?|converse(?:_stream)?|invoke_(?:inline_)?agent"
        r"|retrieve_and_generate(?:_stream)?",
        r"invoke_model(?:_with_response_stream)?|converse(?:_stream)?",
    ),
    _library(
        "LiteLLM",
        r"litellm\.",
        r"a?(?:(?:text_|batch_)?completion(?:_with_retries)?|embedding|responses|create)",
        at=1,
    ),
)

PROMPT_WORDS = frozenset(
    """
    messages input inputs prompt prompts system instructions additional_instructions contents
    content message text texts body inputText requests items history system_instruction
    system_prompt thread suffix prediction extra_body promptVariables
    """.split()  # noqa: SIM905
)
"""Keyword arguments that hold a prompt."""
SETTING_WORDS = frozenset(
    """
    model modelId role type id tool_call_id tool_use_id call_id temperature top_p top_k seed n
    max_tokens max_completion_tokens max_output_tokens maxTokens stream stream_options timeout
    tools tool_choice response_format response_schema response_mime_type safety_settings
    thinking thinking_config reasoning reasoning_effort anthropic_version inferenceConfig
    cache_control api_key api_base base_url headers extra_headers configurable callbacks
    """.split()  # noqa: SIM905
)
"""Keys of a request that hold no prompt."""
CLIENT_WORDS = frozenset({"model", "modelId", "contents"})
"""A call to a client of unknown origin is taken for a model call if it names one of these."""
ADDRESS_WORDS = frozenset(
    {"base_url", "api_base", "openai_api_base", "anthropic_api_url", "azure_endpoint"}
)

HOST = re.compile(
    r"//(?:api\.openai\.com|[\w-]+\.openai\.azure\.com|api\.anthropic\.com"
    r"|generativelanguage\.googleapis\.com|bedrock-runtime\.)"
)
HTTP_SEND = re.compile(r"\.(?:post|request|stream|Request)$")
VECTOR_STORE = re.compile(LANGCHAIN_PACKAGE.pattern + r"[\w.]+\.a?from_(?:texts|documents)")
AGENT = re.compile(LANGCHAIN_PACKAGE.pattern + r"(?:\w+\.)*create_\w*agent")
MIDDLEWARE = re.compile(r"garim\.GarimMiddleware\(\)")
GUARDED_MODEL = re.compile(r"garim\.GarimMiddleware\(\)\.guard")
GUARDED_INPUT = re.compile(r"garim\.GarimMiddleware\(\)\.guard_input")
CARRIES_ITS_ARGUMENTS = re.compile(
    r"builtins\.(?:str|list|tuple|(?:frozen)?dict|sorted|reversed)|(?:json|orjson)\.dumps"
    r"|copy\.(?:deep)?copy"
    r"|textwrap\.dedent|(?:google\.\w+|vertexai)\.(?:\w+\.)*(?:\w*Content|Part|\w+Config)(?:\.\w+)?"
    r"|(?:openai|anthropic)\.types\.[\w.]+Param|langchain\w*\.(?:\w+\.)*"
    r"(?:\w+Message|\w*PromptTemplate(?:\.from_\w+)?|MessagesPlaceholder|RunnablePassthrough)"
)

_SESSION = r"garim\.(?:Gate(?:\.open)?\(\)\.session|(?:Async)?Session)\(\)"
GATED = re.compile(
    r"garim\.(?:build_prompt|literal|unchecked|Prompt|Masked|MaskedTable|sql_tools)\(\)"
    rf"|{_SESSION}\.(?:mask|mask_table|mask_record|query|sql\.query|tools\.(?:call|resume))\(\)"
    # Only Garim's own types have these, so they vouch for a parameter that has no annotation.
    r"|\?[\w.]*\.(?:to_(?:openai|anthropic)\(\)|mask(?:_table|_record)?\(\)\.text)"
)
_INNER_MODULE = re.compile(
    r"^garim\.(?:masked|prompt|gate\.(?:gate|session)|integrations(?:\.[a-z]+)+?)\."
    r"(?=[A-Z_]|(?:build_prompt|literal|unchecked|sql_tools)\b)"
)


def public(path: str) -> str:
    """Spell a path into Garim the same way, whichever of its modules it was imported from."""
    return _INNER_MODULE.sub("garim.", path)


@lru_cache(maxsize=4096)
def library_of(path: str) -> Library | None:
    return next((library for library in LIBRARIES if library.root.match(path)), None)
