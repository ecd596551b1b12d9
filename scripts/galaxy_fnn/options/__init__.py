"""Every option of every tool, declared once."""

from galaxy_fnn.options import config, exchange, tools
from galaxy_fnn.options.declaration import format_option

__all__ = ["config", "exchange", "format_option", "tools"]
