from tests.support.flood_fixtures import (
    flood_worlds,
    module_world,
    open_index,
    proxy,
    short_waits,
    world,
)

__all__ = ["flood_worlds", "module_world", "open_index", "proxy", "short_waits", "world"]
