"""A Prefect automation that calls a webhook when a run fails or crashes."""

from typing import Any

from prefect.blocks.webhook import Webhook
from prefect.events.actions import CallWebhook
from prefect.events.schemas.automations import AutomationCore, EventTrigger

from obverse.errors import ObverseError

NAME = "obverse-failures"

# `text` is what Slack, Mattermost and Google Chat show.
_PAYLOAD = """{
"text": {{ ("Obverse: " ~ flow_run.name ~ " ended as " ~ flow_run.state.name ~ ". " ~ flow_run.state.message) | tojson }},
"state": {{ flow_run.state.name | tojson }},
"run": {{ flow_run.id | string | tojson }}
}"""  # noqa: E501


def notify_of_failures(client: Any, flow: str, url: str) -> None:
    """Create or replace the automation. The address is kept in a block, which Prefect encrypts.

    Args:
        client: Prefect's client.
        flow: The name of the flow whose runs are watched.
        url: The webhook, which is sent JSON by POST. `none` removes the automation.
    """
    if url != "none" and not url.startswith(("http://", "https://")):
        raise ObverseError("--notify takes an address that starts with https://, or none.")
    for old in client.read_automations_by_name(NAME):
        client.delete_automation(old.id)
    if url == "none":
        return
    block: Any = Webhook.model_validate(
        {"url": url, "headers": {"Content-Type": "application/json"}}
    )
    trigger = EventTrigger(
        expect={"prefect.flow-run.Failed", "prefect.flow-run.Crashed"},
        match_related={"prefect.resource.role": "flow", "prefect.resource.name": flow},
        for_each={"prefect.resource.id"},
    )
    action = CallWebhook(block_document_id=block.save(NAME, overwrite=True), payload=_PAYLOAD)
    client.create_automation(AutomationCore(name=NAME, trigger=trigger, actions=[action]))
