"""The methods about the daemon and its language, which need no model."""

import os

from winze_daemon.handlers.registry import handles
from winze_daemon.handlers.requests import winze_version
from winze_daemon.session import Session
from winze_engine import json_schema
from winze_protocol import messages as m
from winze_protocol.openrpc import openrpc_document
from winze_protocol.rights import own_rights

# Read before there is a thread that writes files.
_RIGHTS = own_rights()


@handles("schema")
def schema(session: Session, params: m.Params) -> m.JsonObject:
    return json_schema()


@handles("daemon.status")
def status(session: Session, params: m.Params) -> m.Status:
    return m.Status(os.getpid(), winze_version(), session.models.names(), _RIGHTS)


@handles("daemon.shutdown")
def shutdown(session: Session, params: m.Params) -> object:
    session.stop_daemon()
    return status(session, params)


@handles("rpc.discover")
def discover(session: Session, params: m.Params) -> m.JsonObject:
    return openrpc_document(winze_version())
