"""Inspect's model roles as the grader that judges ask."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import uuid4

from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelOutput,
    ResponseSchema,
    execute_tools,
    model_roles,
)
from inspect_ai.util import JSONSchema, LimitExceededError

from inspect_verdict.base import clip, redact
from inspect_verdict.evidence import limit_of
from inspect_verdict.judges import is_copied
from inspect_verdict.judging import Invocation, Reply, Request, Services, Usage, error_text
from inspect_verdict.runtime.roles import check_roles
from inspect_verdict.runtime.sandbox.workspace import reading_tools, sample_workspace

_DEFAULT_TIMEOUT = 300
"""Seconds. Left alone, Inspect retries a rate-limited call for ever."""
_STOPS = {
    "max_tokens": "The grader's reply was cut off at the token limit. Raise the judge's max_tokens.",
    "model_length": "The request or its reply did not fit the grader's context window.",
    "content_filter": "The grader's provider filtered its reply.",
}
_LAST_TURN = "You have no tool calls left. Give your JSON reply now."
_fresh = ContextVar("fresh", default=False)


def inspect_services(native: object = None) -> Services:
    """What a judge may use while Inspect scores a sample. `native` is the scorer's `(state, target)`."""
    panels = {role: len(bound) for role, bound in model_roles().items() if isinstance(bound, list)}
    return Services(ask_grader, sample_workspace(), native, (LimitExceededError,), panels)


@contextmanager
def fresh_calls() -> Iterator[None]:
    """Make the judges inside this block reach the provider, even where Inspect's cache holds a reply."""
    token = _fresh.set(True)
    try:
        yield
    finally:
        _fresh.reset(token)


async def ask_grader(request: Request) -> Reply:
    """Put one request to its role's model. A call that fails or is cut off comes back as the reply's `problem`."""
    check_roles([request.role])
    bound = model_roles()[request.role]
    model = bound[request.member] if isinstance(bound, list) else bound
    messages: list[ChatMessage] = [ChatMessageSystem(content=request.system), ChatMessageUser(content=request.prompt)]
    outputs: list[ModelOutput] = []
    started = time.monotonic()
    try:
        problem = await _converse(model, request, messages, outputs)
    except LimitExceededError:
        raise
    except Exception as error:
        problem = f"The call to the grader failed. {error_text(_root(error))}"
    text = outputs[-1].completion if outputs else ""
    seconds = round(time.monotonic() - started, 3)
    protocol = "inspect.agent" if request.turns else "inspect.generate"
    facts: dict[str, str | int] = {"role": request.role, "calls": len(outputs)}
    if request.turns:
        facts["tool_results"] = len(_tool_results(messages))
    fallback = next((output.fallback.fallback_model for output in outputs if output.fallback), None)
    invocation = Invocation(
        uuid4().hex[:16], protocol, not problem, fallback or str(model), seconds, _usage(outputs), facts
    )
    return Reply(text, invocation, problem)


async def _converse(
    model: Model, request: Request, messages: list[ChatMessage], outputs: list[ModelOutput]
) -> str | None:
    """Add each of the model's turns to `outputs`, and give the reason, if any, that the last is not a whole reply."""
    tools = await reading_tools() if request.turns else []
    config = _config(model, request)
    for turn in range(request.turns + 1):
        last = turn == request.turns
        if tools and last:
            messages.append(ChatMessageUser(content=_LAST_TURN))
        output = await model.generate(list(messages), tools, "none" if tools and last else None, config)
        outputs.append(output)
        if output.empty:
            return "The grader gave no reply."
        if limit_of(output.stop_reason) or output.error:
            failure = clip(redact(output.error or output.stop_reason), 500)
            return _STOPS.get(output.stop_reason) or f"The grader failed: {failure}"
        if not output.message.tool_calls:
            read = _tool_results(messages)
            return "The grader only repeated a file." if read and is_copied(output.completion, read) else None
        if not last:
            messages.append(output.message)
            messages += (await execute_tools(messages, tools)).messages
    return "The grader was still calling tools when its turns ran out."


def _tool_results(messages: Sequence[ChatMessage]) -> list[str]:
    return [message.text for message in messages if isinstance(message, ChatMessageTool) and not message.error]


def _config(model: Model, request: Request) -> GenerateConfig:
    seconds = math.ceil(request.timeout or model.config.timeout or _DEFAULT_TIMEOUT)
    # Many providers cannot both call tools and follow a schema, so an exploring grader has it in the prompt alone.
    schema = JSONSchema.model_validate(request.schema) if request.schema and not request.turns else None
    # `timeout` only stops further retries; `attempt_timeout` cancels the call in flight. Neither counts the wait for a
    # connection, so a long queue of samples times nothing out.
    return GenerateConfig(
        timeout=seconds,
        attempt_timeout=min(seconds, model.config.attempt_timeout or seconds),
        max_tokens=request.max_tokens,
        response_schema=ResponseSchema(name="reply", json_schema=schema) if schema else None,
        cache=False if _fresh.get() else None,
    )


def _root(error: BaseException) -> BaseException:
    """The provider's own error, which the retry loop's wraps without naming."""
    return error.__cause__ if type(error).__name__ == "RetryError" and error.__cause__ else error


def _usage(outputs: Sequence[ModelOutput]) -> Usage | None:
    usages = [output.usage for output in outputs if output.usage]
    if not usages or len(usages) < len(outputs):
        return None

    def total(field: str) -> int | None:
        counts = [count for usage in usages if (count := getattr(usage, field)) is not None]
        return sum(counts) if counts else None

    return Usage(
        total("input_tokens"),
        total("output_tokens"),
        total("reasoning_tokens"),
        total("input_tokens_cache_write"),
        total("input_tokens_cache_read"),
        total("total_tokens"),
    )
