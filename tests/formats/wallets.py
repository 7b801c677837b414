"""What a released wallet's content looks like once this version has written it again."""


def as_written_today(released):
    """Give the same content in the newest version, with the defaults that the release left out."""
    defaults = {"response_limit": "100", "least_crowd": 20, "successions": []}
    holdings = [{"renewals": []} | each for each in released["holdings"]]
    return defaults | released | {"version": 2, "holdings": holdings}
