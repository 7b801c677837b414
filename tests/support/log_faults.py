"""Ways in which a node gets logs wrong, as faults for the proxy."""

from tests.support.proxy import Failure


def on_logs(change):
    """A fault that gives `change(logs)` in place of each eth_getLogs result."""

    def fault(method, params, forward):
        found = forward()
        return change(found) if method == "eth_getLogs" and isinstance(found, list) else found

    return fault


def bounds(params):
    return int(params[0]["fromBlock"], 16), int(params[0]["toBlock"], 16)


def log_ranges(proxy):
    return [bounds(params) for method, params in proxy.requests if method == "eth_getLogs"]


def range_limit(blocks, failure):
    def fault(method, params, forward):
        if method == "eth_getLogs" and bounds(params)[1] - bounds(params)[0] >= blocks:
            return failure
        return forward()

    return fault


def result_limit(logs):
    refusal = Failure(f"query returned more than {logs} results", -32005)
    return on_logs(lambda found: refusal if len(found) > logs else found)


def logs_only_up_to(block):
    return on_logs(lambda logs: [log for log in logs if int(log["blockNumber"], 16) <= block])


def with_orphans(orphans):
    """Serves logs of reorged blocks too, and doesn't mark them as removed."""

    def fault(method, params, forward):
        if method != "eth_getLogs":
            return forward()
        first, last = bounds(params)
        return [log for log in orphans if first <= int(log["blockNumber"], 16) <= last] + forward()

    return fault


def all_logs(node, address, since=0):
    return node.request("eth_getLogs", {"address": address, "fromBlock": hex(since)})
