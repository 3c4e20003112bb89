"""The options of `run`, typed so that a type checker finds one that is misspelt."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from inspect_ai import Epochs
from inspect_ai.model import GenerateConfigArgs, Model


class RunOptions(GenerateConfigArgs, total=False):
    """The keywords of `inspect_ai.eval`, which documents them. Each is passed on as it is."""

    model: str | Model | list[str] | list[Model] | None
    model_base_url: str | None
    model_args: dict[str, Any] | str
    model_roles: Mapping[str, str | Model | Sequence[str | Model]] | None
    task_args: dict[str, Any] | str
    sandbox: Any
    sandbox_cleanup: bool | None
    sandbox_prebuilt: bool | None
    checkpoint: Any
    acp_server: bool | int | str | None
    ctl_server: bool | str | None
    solver: Any
    scanner: Any
    tags: list[str] | None
    metadata: dict[str, Any] | None
    trace: bool | None
    display: Literal["full", "conversation", "rich", "plain", "log", "none"] | None
    approval: Any
    review: Any
    notification: bool | str | None
    log_level: str | None
    log_level_transcript: str | None
    log_dir: str | None
    log_format: Literal["eval", "json"] | None
    limit: int | tuple[int, int] | None
    sample_id: str | int | Sequence[str | int] | None
    sample_shuffle: bool | int | None
    epochs: int | Epochs | None
    fail_on_error: bool | float | None
    continue_on_fail: bool | None
    retry_on_error: int | None
    score_on_error: bool | None
    debug_errors: bool | None
    message_limit: int | None
    token_limit: Any
    turn_limit: int | None
    time_limit: int | None
    working_limit: int | None
    cost_limit: float | None
    model_cost_config: Any
    max_samples: int | None
    max_dataset_memory: int | None
    max_tasks: int | None
    max_subprocesses: int | None
    max_sandboxes: int | None
    log_samples: bool | None
    log_realtime: bool | None
    log_images: bool | None
    log_model_api: bool | None
    log_refusals: bool | None
    log_buffer: int | None
    log_shared: bool | int | None
    log_header_only: bool | None
    log_convert: Any
    log_convert_dir: str | None
    run_samples: bool
    score: bool
    score_display: bool | None
    eval_set_id: str | None
    eval_set_tasks: list[str] | None
    scan_id: str | None
    task_retry_attempts: int | None
    sentinel: Any
    sentinel_proxy: Any
    sentinel_endpoints: Any
    tamper_evident_store: str | None
