"""A database beside another, for a deployment whose tables can't go in that one.

With SQLite it is a second file. With PostgreSQL it is a schema in the same database.
"""

import contextlib
from pathlib import Path

import sqlalchemy as sa

from vdp_chain.storage.database import Database, database_url


class Partition:
    """The place beside a main database where one component keeps one deployment's tables."""

    def __init__(self, main: str | Path, component: str, contract: str) -> None:
        self._main, self._component = main, component
        url = database_url(main)
        # With the component, since the index and the relayer may share the main database.
        self._name = f"vdp_{component}_{contract.lower()}"
        #: What to open, as a `Database` takes it.
        self.location: str | Path
        if url.drivername == "sqlite":
            path = Path(url.database or "")
            self.location = path.with_stem(f"{path.stem}-{self._name}")
        else:
            options = [*url.normalized_query.get("options", ()), f"-csearch_path={self._name}"]
            url = url.update_query_dict({"options": " ".join(options)})
            self.location = url.render_as_string(hide_password=False)

    def exists(self) -> bool:
        """Tell whether its file or its schema has been made."""
        if isinstance(self.location, Path):
            return self.location.exists()
        with self._opened_main() as main, main.reading() as connection:
            return sa.inspect(connection).has_schema(self._name)

    def create(self) -> None:
        """Make PostgreSQL's schema if it is missing. SQLite's file is made when it is opened."""
        if not isinstance(self.location, Path):
            with self._opened_main() as main, main.writing() as connection:
                connection.execute(sa.schema.CreateSchema(self._name, if_not_exists=True))

    def _opened_main(self) -> contextlib.closing[Database]:
        return contextlib.closing(Database(self._main, self._component, None))
