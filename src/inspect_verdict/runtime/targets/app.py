"""An app as an Inspect model: `app/FILE.py:FUNCTION`, `app/MODULE:FUNCTION` or `app/URL`."""

import random
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from typing import Any

import anyio
import msgspec
from inspect_ai.model import ChatMessage, ChatMessageAssistant, GenerateConfig, ModelAPI, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo
from inspect_ai.util import store

from inspect_verdict.base import VerdictError, count, redact
from inspect_verdict.cases import CONTEXT_KEY, NO_TRACE_KEY, SystemReply
from inspect_verdict.runtime.samples import inspect_calls
from inspect_verdict.runtime.targets.function import FunctionApp
from inspect_verdict.runtime.targets.http import HttpApp
from inspect_verdict.runtime.targets.replies import MAX_REPLY_BYTES, TOO_LARGE, AppBusy, AppError, ReplyPaths, reply_of
from inspect_verdict.runtime.targets.turns import TRACE_KEY

_DEFAULT_TIMEOUT = 60
_RETRIES = 2
_RATE_LIMIT_RETRIES = 6
_retried = ContextVar("retried", default=0)
"""How often the current call has been retried. Left alone, Inspect retries for ever."""


class App(ModelAPI):
    """Puts the conversation to a function or an endpoint. The keywords are Inspect's model arguments (`-M`).

    Args:
        model_name: `FILE.py:FUNCTION`, `MODULE:FUNCTION` or a URL.
        output: The dotted path of the answer in a reply. The default is `output`.
        context: That of what the app retrieved. The default is `context`, if a reply has one.
        tool_calls: That of the calls that the app made. The default is `tool_calls`, if a reply has one.
        body: For a URL, the JSON template of the request, or `@FILE`.
        header: For a URL, one `NAME: VALUE` line or several, in which `$VARIABLE` is expanded.
        seconds: The longest that one call may take. The default is Inspect's `timeout`, or else 60.
    """

    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        *,
        output: str | None = None,
        context: str | None = None,
        tool_calls: str | None = None,
        body: str | Mapping[str, Any] | None = None,
        header: str | list[str] | None = None,
        seconds: float | None = None,
    ) -> None:
        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        self._fields, self._seconds = ReplyPaths(output, context, tool_calls), seconds
        self._call: Callable[[str, list[dict[str, str]]], Awaitable[Any]]
        if model_name.lower().startswith(("http://", "https://")):
            self._call = HttpApp(model_name, body, [header] if isinstance(header, str) else header or [])
        elif body or header:
            raise VerdictError(f"{model_name} is not an http:// URL, so it takes no --app-body or --app-header.")
        else:
            self._call = FunctionApp(model_name)

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> ModelOutput:
        retried = _retried.get()
        _retried.set(0)
        try:
            reply = await self._reply(input, config)
        except AppBusy as error:
            usual = _RATE_LIMIT_RETRIES if error.rate_limited else _RETRIES
            if retried >= (usual if config.max_retries is None else config.max_retries):
                raise AppError(f"{error} (tried {count(retried + 1, 'time')})") from None
            _retried.set(retried + 1)
            raise
        if reply.context is not None:
            store().set(CONTEXT_KEY, list(dict.fromkeys([*store().get(CONTEXT_KEY, []), *reply.context])))
        message = ChatMessageAssistant(content=reply.output, model=self.model_name, source="generate")
        if tools and reply.tool_calls is not None:
            message.tool_calls = inspect_calls(reply.tool_calls, f"call_{len(input)}") or None
        else:
            # The app has run its own tools. In the message, Inspect would try to run them again.
            store().set(NO_TRACE_KEY, True)
            message.metadata = {TRACE_KEY: msgspec.to_builtins(reply.tool_calls)}
        return ModelOutput.from_message(message, "tool_calls" if message.tool_calls else "stop")

    async def _reply(self, conversation: list[ChatMessage], config: GenerateConfig) -> SystemReply:
        if config.cache:
            raise AppError("An app changes under one name, so its replies are never cached. Leave out --cache.")
        if any(part.type != "text" for one in conversation if not isinstance(one.content, str) for part in one.content):
            raise AppError("The case has an image or a sound, and an app is sent text alone.")
        messages = [{"role": message.role, "content": message.text} for message in conversation]
        question = next((message["content"] for message in reversed(messages) if message["role"] == "user"), "")
        seconds = self._seconds or config.timeout or config.attempt_timeout or _DEFAULT_TIMEOUT
        # Just before Inspect's own limit on an attempt, which it would retry for ever.
        with anyio.move_on_after(min(seconds, (config.attempt_timeout or seconds + 1) - 0.1)):
            try:
                reply = reply_of(await self._call(question, messages), self._fields)
            except AppError as error:
                error.args = (redact(str(error)),)
                raise
            if len(reply.output) + sum(map(len, reply.context or ())) > MAX_REPLY_BYTES:
                raise AppError(TOO_LARGE)
            return reply
        raise AppError(f"The app timed out: no reply within {seconds:g} s. If it needs longer, raise --app-timeout.")

    def should_retry(self, ex: Exception) -> bool:
        return isinstance(ex, AppBusy)

    def retry_wait(self) -> Callable[[Any], float]:
        return _wait

    def connection_key(self) -> str:
        return self.model_name


def _wait(attempts: Any) -> float:
    """The seconds before a retry: those that the app asked for, or else about 0.5, 1, 2 and so on up to 30."""
    asked: float | None = getattr(attempts.outcome.exception(), "wait", None)
    return min(0.5 * 2.0 ** (attempts.attempt_number - 1), 30) * random.uniform(1, 1.25) if asked is None else asked
