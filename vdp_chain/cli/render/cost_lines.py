"""A plan's cost, in lines for a terminal."""

from collections.abc import Iterator
from decimal import Decimal

from vdp_chain.cli.runtime.terminal import table
from vdp_chain.protocol.amounts import ETHER, Currency
from vdp_chain.surveyor.planning.pricing import Cost, in_gwei, roughly
from vdp_chain.text import counted, duration


def cost_lines(cost: Cost) -> Iterator[str]:
    """Show a survey's batches and gas, and what they come to where prices are known."""
    traffic = cost.traffic
    wait = f"a wait of {duration(cost.batch_wait)}" if cost.batch_wait else "no batch_wait"
    if cost.least_mix > 1:
        wait = f"mixes of {min(cost.least_mix, traffic.responses):,} or more"
    size = f"{traffic.responses / traffic.batches:.1f}"
    rows = [
        ("Batches", f"about {traffic.batches:,}, of {size} responses on average, with {wait}"),
        ("Gas", f"{cost.gas_per_response:,} a response; {traffic.gas / 1e6:,.1f} million in all"),
    ]
    if cost.cheaper is not None:
        written, longer = cost.cheaper
        rows.append(("", f'{longer.gas_per_response:,} a response with batch_wait = "{written}"'))
    rows.append(("Gas, to open", f"up to {cost.opening_gas:,}"))
    if cost.reveal_gas is not None:
        rows.append(("Gas, to reveal", f"up to {cost.reveal_gas:,}, if you publish the results"))
    yield from table([*rows, *_money_rows(cost)])
    yield (
        f"That is under {cost.gas_rules}'s gas rules, for answers that come evenly until the "
        "deadline. Bursts cost less."
    )
    if cost.gas_price is None:
        yield 'For the cost in ether, pass --gas-price, such as "2 gwei", or --issuer for the node\'s.'
    elif not cost.currency.is_ether and cost.fee_needed_in_currency is None:
        yield "To check the fee in tokens against that, pass --ether-price and --token-price."


def _money_rows(cost: Cost) -> Iterator[tuple[str, str]]:
    def priced(amount: int, currency: Currency = ETHER) -> str:
        return roughly(amount, currency) + _in_dollars(cost.dollars.value(amount, currency))

    price, needed, opening, total = (
        cost.gas_price,
        cost.relayer_fee_needed,
        cost.opening,
        cost.total,
    )
    if price is None or needed is None or opening is None or total is None:
        return
    currency, in_currency = cost.currency, cost.fee_needed_in_currency
    yield "Gas price", in_gwei(price)
    if cost.data_fee is not None:
        yield "Data fee", f"{priced(cost.data_fee)} a response"
    also = "" if currency.is_ether or not in_currency else f", or {roughly(in_currency, currency)}"
    offered = currency.format(cost.relayer_fee)
    yield "Relayer's fee needed", f"{priced(needed)}{also}; the survey offers {offered}"
    yield "To open", f"up to {priced(opening)}"
    if cost.reveal is not None:
        yield "To reveal", f"up to {priced(cost.reveal)}"
    rewards = currency.format(cost.rewards) + _in_dollars(
        cost.dollars.value(cost.rewards, currency)
    )
    yield "Rewards", f"{rewards}, for {counted(cost.traffic.responses, 'response')}"
    if currency.is_ether:
        fees = "needed" if needed > cost.relayer_fee else "offered"
        yield "Total", f"{priced(total)}, with the fee {fees}"
        return
    yield "All the gas", priced(total)
    if cost.total_dollars is not None:
        fees = "needed" if (in_currency or 0) > cost.relayer_fee else "offered"
        yield "Total", f"${cost.total_dollars:,.2f}, with the fee {fees}"


def _in_dollars(amount: Decimal | None) -> str:
    if amount is None:
        return ""
    # A rollup's fee can be a small part of a cent.
    return f" (${amount:,.{max(2, 1 - amount.adjusted()) if amount else 2}f})"
