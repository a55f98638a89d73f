"""Pure ASGI middleware, which costs microseconds per request."""
