"""The refusals that callers are meant to handle."""


class VdpError(Exception):
    """A refusal. `code` is stable, for programs; `message` gives people the cause and remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    def to_json(self) -> dict[str, dict[str, str]]:
        """Give the refusal as the commands and the API write it."""
        return {"error": {"code": self.code, "message": self.message}}
