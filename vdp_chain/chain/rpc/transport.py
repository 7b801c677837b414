"""One exchange with a node: its result, or an error that says whose fault it was."""

import contextlib
import io
import re
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any, Self
from urllib.parse import urlsplit

import requests
import urllib3.exceptions
from web3 import HTTPProvider
from web3.providers import JSONBaseProvider
from web3.types import RPCEndpoint

from vdp_chain.chain.rpc.errors import (
    MissingHistoryError,
    NodeError,
    NodeRefusedError,
    RateLimitedError,
)
from vdp_chain.chain.rpc.private_url import PrivateUrl, unlogged
from vdp_chain.chain.rpc.provider_errors import Failure, failure_in, means_missing_history
from vdp_chain.errors import VdpError
from vdp_chain.text import printable

_TIMEOUT_SECONDS = 30
_LARGEST_REPLY_BYTES = 32 * 2**20
#: The reason of the refusal that stands in for a reply past the limit.
OVERSIZED = "the reply is too large to read"

_lower_limit: ContextVar[int | None] = ContextVar("lower_limit", default=None)


class _OversizedReplyError(Exception):
    pass


class Transport:
    """Carries requests to a node, and turns its failures into errors that hold no API key."""

    def __init__(self, provider: JSONBaseProvider, url: PrivateUrl) -> None:
        self._provider = provider
        self._url = url
        self.name = url.name

    @classmethod
    def over_http(cls, url: str) -> Self:
        """Make a transport for an HTTP or HTTPS URL, with a time limit and a cap on replies."""
        try:
            parts, private = urlsplit(url), PrivateUrl(url)
            if parts.scheme not in {"http", "https"} or not parts.hostname:
                raise ValueError
        except ValueError:
            raise VdpError(
                "invalid-rpc-url", "The node's URL must look like http://HOST:PORT or https://HOST."
            ) from None
        with unlogged():
            provider = HTTPProvider(
                url,
                request_kwargs={"timeout": _TIMEOUT_SECONDS, "hooks": {"response": _read_bounded}},
                session=_session_for(url),
                exception_retry_configuration=None,
            )
        return cls(provider, private)

    def request(self, method: str, params: list[Any]) -> Any:
        """Make one request, with no retry. Give its result, or raise a `NodeError`."""
        status, retry_after = 200, ""
        try:
            with unlogged():
                reply: Any = self._provider.make_request(RPCEndpoint(method), params)
        except requests.HTTPError as error:
            response: Any = error.response
            status, reply = response.status_code, _body_of(response)
            retry_after = response.headers.get("Retry-After", "")
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError):
            raise self._refusal(method, Failure("it timed out")) from None
        except _OversizedReplyError:
            raise self._refusal(method, Failure(OVERSIZED)) from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            raise NodeError(
                "node-unreachable",
                f"Can't reach a node at {self.name}. Start one with `vdp devnet`, or set --rpc.",
            ) from None
        except (ValueError, RecursionError):
            raise self.nonsense(method) from None

        if failure := failure_in(status, reply):
            raise self._refusal(method, failure, retry_after)
        if not isinstance(reply, dict) or "result" not in reply:
            raise self.nonsense(method)
        return reply["result"]

    def try_batch(self, method: str, calls: Sequence[list[Any]]) -> list[Any] | None:
        """Give a batch's results, or None on any failure. Asking singly then says what is wrong."""
        try:
            with unlogged():
                replies: Any = self._provider.make_batch_request(
                    [(RPCEndpoint(method), each) for each in calls]
                )
            return [reply["result"] for reply, _ in zip(replies, calls, strict=True)]
        except Exception:
            return None

    def nonsense(self, method: str) -> NodeError:
        """Make the error for a malformed reply to `method`."""
        return NodeError(
            "node-error",
            f"What answers at {self.name} gave no proper reply to {method}. Check --rpc.",
        )

    def _refusal(self, method: str, failure: Failure, retry_after: str = "") -> NodeError:
        if means_missing_history(method, failure.reason):
            return MissingHistoryError(self.name, f"the old blocks that {method} needs")
        reason = printable(self._url.redacted(failure.reason)[:1000]).strip().rstrip(".")
        message = f"The node at {self.name} refused {method}: {reason[:300]}."
        if not failure.is_rate_limit:
            return NodeRefusedError("node-error", message, reason, failure.revert)
        seconds = int(retry_after) if re.fullmatch(r"[0-9]{1,6}", retry_after) else 0
        return RateLimitedError(f"{message} Wait, or use another node.", seconds)


@contextlib.contextmanager
def replies_up_to(size: int) -> Iterator[None]:
    """Lower the cap on replies to `size` bytes, for this thread's requests within the block."""
    token = _lower_limit.set(size)
    try:
        yield
    finally:
        _lower_limit.reset(token)


def _body_of(response: requests.Response) -> Any:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return response.text


def _session_for(url: str) -> requests.Session:
    """Make a session that reads proxies and certificates once: that is half the cost of a request."""
    session = requests.Session()
    settings = session.merge_environment_settings(url, {}, None, None, None)
    session.proxies, session.verify = dict(settings["proxies"]), settings["verify"]
    session.trust_env = False
    return session


def _read_bounded(response: requests.Response, **_: Any) -> None:
    """Read a reply up to the cap. A node with no limits of its own would send a million logs."""
    limit = _lower_limit.get() or _LARGEST_REPLY_BYTES
    body = response.raw.read(limit + 1, decode_content=True)
    if len(body) > limit:
        response.close()
        raise _OversizedReplyError
    response.raw.drain_conn()
    response.raw = io.BytesIO(body)
