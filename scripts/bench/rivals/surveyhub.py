"""surveyhub-mcp's FOFA-only server, its lightest, unpaced and pointed at the stand-in."""

import os
import socket

from surveyhub_mcp import common, fofa  # type: ignore[import-not-found]

# With no way to look up a name, the real service is out of reach whatever the package does.
del socket.getaddrinfo

fofa.FOFA_BASE_URL = os.environ["FOFA_API_BASE"].removesuffix("/api/v1")
fofa.FOFA_SEARCH_RATE_LIMITER = common.AsyncRateLimiter(0)
os.environ["CN_FOFA_KEY"] = os.environ["FOFA_KEY"]
os.environ["SURVEYHUB_STATE_DIR"] = os.environ["FOFA_HOME"]
fofa.main()
