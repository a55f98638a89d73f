"""Authentication by an optional bearer API key."""

import secrets

from fastapi import Request
from fastapi.security.utils import get_authorization_scheme_param
from pydantic import SecretStr

from riskbound.errors import UnauthorizedError


def check_api_key(request: Request, key: SecretStr | None) -> None:
    if key is None:
        return
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    is_match = secrets.compare_digest(token.encode(), key.get_secret_value().encode())
    if scheme.lower() != "bearer" or not is_match:
        raise UnauthorizedError(
            "unauthorized",
            "The API key is missing or invalid. Send the service's RISKBOUND_API_KEY in the header "
            "`Authorization: Bearer <key>`.",
        )
