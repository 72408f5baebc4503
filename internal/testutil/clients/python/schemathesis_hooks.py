"""Leads schemathesis to the records that the Go test has made, and keeps it from waiting."""

import io
import json
import os
import zlib
from typing import Any

import requests
import schemathesis
import urllib3
from schemathesis import Case, HookContext

SCHEME = os.environ["SCHEME"]

ACTIONS: list[dict[str, Any]] = json.loads(os.environ["ACTIONS"])
ENDED, ACCEPTED = ACTIONS[:2]

# The field of an action that holds the ID for each kind of path.
ID_FIELDS = {"actions": "id", "conversations": "conversation", "calls": "call"}

# A schema can't say which language tags exist, or count bytes.
UNSTATED = {"locale": "de-CH", "external_id": "ticket 7"}


@schemathesis.hook
def before_call(_: HookContext, case: Case[Any], kwargs: dict[str, Any]) -> None:
    kwargs["hooks"] = {"response": close_stream}
    if (
        case.meta
        and getattr(case.meta.phase.data, "parameter", None) == "Authorization"
    ):
        return  # this case leaves the token out, and a change to its headers would put it back
    drop_ignored(case)
    valid_case = case.meta is not None and case.meta.generation.mode.is_positive
    if valid_case and "from" in case.query:
        case.query.pop("until", None)  # a schema can't say that it must be the later
    if valid_case and isinstance(case.body, dict):
        for field, valid in UNSTATED.items():
            if case.body.get(field):
                case.body[field] = valid

    # Random values only ever get refusals, so three requests in four use a real record.
    # So does each valid one that is not random, or a route could get only refusals by chance.
    choice = zlib.crc32(ascii((case.path_parameters, case.query, case.body)).encode())
    fixed = valid_case and case.meta is not None and case.meta.phase.name == "coverage"
    if (choice % 4 or fixed) and case.path != "/v1/attachments/{id}":  # no file is made
        actions = [ACCEPTED] if case.path.endswith("/resolution") else ACTIONS
        if case.path.endswith("/close"):
            actions = [ENDED]  # the other chats stay open for the other routes
        elif case.path.endswith("/takeover"):
            actions = ACTIONS[1:]
        use_record(case, actions[choice // 4 % len(actions)])
    if case.path == "/v1/actions/{id}" and "wait" in case.query:
        use_record(case, ENDED)


def drop_ignored(case: Case[Any]) -> None:
    """Remove the values that schemathesis counts as errors, but that mean nothing to the server."""
    case.headers.pop("x-schemathesis-unknown-property", None)
    for name in [name for name, value in case.headers.items() if value == ""]:
        del case.headers[name]
    for name in [name for name, value in case.query.items() if value in (None, [], {})]:
        del case.query[name]  # it would not be in the URL


def use_record(case: Case[Any], action: dict[str, Any]) -> None:
    """Replace the generated values that name a record, and keep those that are invalid."""
    if case.path_parameters.get("id"):
        case.path_parameters["id"] = action[ID_FIELDS[case.path.split("/")[2]]]
    if SCHEME == "agent" or "Okaygate-Customer" in case.headers:
        case.headers["Okaygate-Customer"] = action["customer"]
    if isinstance(case.body, dict):
        for field in ("digest", "tool", "customer", "conversation"):
            if isinstance(case.body.get(field), str) and case.body[field]:
                case.body[field] = action[field]
        if case.body.get("arguments") == {}:
            case.body["arguments"] = action["arguments"]


def close_stream(response: requests.Response, **_: object) -> None:
    """End an event stream after its headers. The Go tests check the events."""
    if response.headers.get("Content-Type") == "text/event-stream":
        response.close()
        response.raw = urllib3.HTTPResponse(
            io.BytesIO(), dict(response.headers), preload_content=False
        )
