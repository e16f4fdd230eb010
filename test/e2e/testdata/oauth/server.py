"""An MCP server behind the Python SDK's own OAuth routes. It prints its URL, and then each revocation."""

import secrets
import socket
import time

import uvicorn
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.fastmcp import FastMCP
from mcp.shared.auth import OAuthToken


class Provider:
    clients, codes, access, refresh = {}, {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_hex(16)
        self.codes[code] = AuthorizationCode(code=code, client_id=client.client_id, expires_at=time.time() + 60, **params.model_dump())
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.codes.get(code)

    async def exchange_authorization_code(self, client, *_):
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        self.access[access] = AccessToken(token=access, client_id=client.client_id, scopes=["read"])
        self.refresh[refresh] = RefreshToken(token=refresh, client_id=client.client_id, scopes=["read"])
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        if self.access.pop(token.token, None):
            print(f"revoked, {len(self.access)} left", flush=True)


listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
app = FastMCP("notes", auth_server_provider=Provider(), log_level="ERROR", auth=AuthSettings(
    issuer_url=origin, resource_server_url=origin + "/mcp", required_scopes=["read"],
    client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["read"]), revocation_options=RevocationOptions(enabled=True)))


@app.tool()
def count() -> str:
    return "three notes"


print(origin + "/mcp", flush=True)
uvicorn.Server(uvicorn.Config(app.streamable_http_app(), log_level="error")).run([listener])
