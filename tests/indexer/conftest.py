from tests.support.flood_fixtures import (
    module_world,
    open_index,
    proxy,
    short_waits,
    world,
)

__all__ = ["module_world", "open_index", "proxy", "short_waits", "world"]
