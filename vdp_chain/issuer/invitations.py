"""Invitations, and the CSV file that carries them to whoever sends them out."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass, field

from vdp_chain.text import spreadsheet_cell


@dataclass(frozen=True, slots=True)
class Invitation:
    id: str
    #: Good for one credential. The issuer keeps only its hash.
    code: str = field(repr=False)


def invitations_csv(invitations: Iterable[Invitation], issuer: int, url: str | None) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("id", "code", "link"))
    for invitation in invitations:
        # In the fragment, which a browser doesn't send to the server.
        link = f"{url.rstrip('/')}/wallet#issuer={issuer}&code={invitation.code}" if url else ""
        writer.writerow((spreadsheet_cell(invitation.id), invitation.code, spreadsheet_cell(link)))
    return text.getvalue().encode()
