"""What `survey plan` and `survey preview` start from: a survey file, and a schema or an issuer."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.cli.runtime.settings import UsageError

SurveyPath = Annotated[Path, typer.Argument(metavar="SURVEY_FILE")]
SchemaPath = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The schema, to work with no chain.")
]
SchemaIssuer = Annotated[
    int | None,
    typer.Option(min=1, max=2**63 - 1, metavar="N", help="Take the schema from this issuer."),
]


def survey_and_setting(
    cli: Invocation, file: Path, schema: Path | None, issuer: int | None
) -> tuple[vdp.SurveyFile, vdp.PlanSetting]:
    """Load a survey file, and its setting from exactly one of --schema and --issuer."""
    if schema is not None and issuer is None:
        return vdp.SurveyFile.from_toml(file), vdp.PlanSetting(vdp.Schema.from_toml(schema))
    if issuer is not None and schema is None:
        survey = vdp.SurveyFile.from_toml(file)
        return survey, vdp.PlanSetting.on_chain(cli.chain, issuer, survey, beside=cli.other_chains)
    raise UsageError("Give either --schema FILE or --issuer N.")
