"""Prefect automations that call a webhook when a run fails or crashes, or production moves."""

from typing import Any

from prefect.blocks.webhook import Webhook
from prefect.events import emit_event
from prefect.events.actions import CallWebhook
from prefect.events.schemas.automations import AutomationCore, EventTrigger

from obverse.errors import ObverseError

FAILURES, MOVES = "obverse-failures", "obverse-production"

_MOVED = "obverse.production.moved"

# `text` is what Slack, Mattermost and Google Chat show.
_FAILURE = """{
"text": {{ ("Obverse: " ~ flow_run.name ~ " ended as " ~ flow_run.state.name ~ ". " ~ flow_run.state.message) | tojson }},
"state": {{ flow_run.state.name | tojson }},
"run": {{ flow_run.id | string | tojson }}
}"""  # noqa: E501
_MOVE = """{
"text": {{ ("Obverse: " ~ event.payload.text) | tojson }},
"state": "Moved",
"run": {{ event.payload.run | tojson }}
}"""


def set_notifications(client: Any, flow: str, url: str) -> None:
    """Create or replace the automations. The address is kept in a block, which Prefect encrypts.

    Args:
        client: Prefect's client.
        flow: The name of the flow whose runs are watched.
        url: The webhook, which is sent JSON by POST. `none` removes the automations.
    """
    if url != "none" and not url.startswith(("http://", "https://")):
        raise ObverseError("--notify takes an address that starts with https://, or none.")
    for old in [
        *client.read_automations_by_name(FAILURES),
        *client.read_automations_by_name(MOVES),
    ]:
        client.delete_automation(old.id)
    if url == "none":
        return
    block: Any = Webhook.model_validate(
        {"url": url, "headers": {"Content-Type": "application/json"}}
    )
    failed = EventTrigger(
        expect={"prefect.flow-run.Failed", "prefect.flow-run.Crashed"},
        match_related={"prefect.resource.role": "flow", "prefect.resource.name": flow},
        for_each={"prefect.resource.id"},
    )
    moved = EventTrigger(expect={_MOVED}, for_each={"prefect.resource.id"})
    document = block.save(FAILURES, overwrite=True)
    for name, trigger, payload in ((FAILURES, failed, _FAILURE), (MOVES, moved, _MOVE)):
        action = CallWebhook(block_document_id=document, payload=payload)
        client.create_automation(AutomationCore(name=name, trigger=trigger, actions=[action]))


def announce_move(study: str, text: str, run: str) -> None:
    """Tell Prefect, and so any webhook, the `text` of what a flow `run` saw move in a `study`."""
    resource = {"prefect.resource.id": f"obverse.study.{study}", "prefect.resource.name": study}
    emit_event(_MOVED, resource, payload={"text": text, "run": run})
