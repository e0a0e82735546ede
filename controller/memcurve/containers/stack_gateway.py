"""Reaching the Compose stack's gateway."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from memcurve.home import Home
from memcurve_models.control import GatewayControl, GatewayError


@contextmanager
def stack_control(home: Home) -> Iterator[GatewayControl]:
    """Of the Compose stack's gateway, outside any run. Raises GatewayError."""
    # Imported late: the Docker SDK is slow to load.
    from memcurve.containers.engine import EngineError, connect
    from memcurve.containers.stack import Stack

    try:
        with connect() as client:
            stack = Stack.find(client, home)
            with closing(GatewayControl(stack.url("models"), stack.token)) as control:
                yield control
    except EngineError as error:
        raise GatewayError(str(error)) from error
