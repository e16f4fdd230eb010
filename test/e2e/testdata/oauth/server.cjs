// An MCP server behind the TypeScript SDK's own OAuth router. It prints its URL, and then each revocation.
// The first argument is a file from which the SDK can be found, and the second a fault.
const { randomUUID } = require("node:crypto");
const [, , from, fault] = process.argv;
const load = require("node:module").createRequire(from);
const sdk = (name) => load(`@modelcontextprotocol/sdk/server/${name}.js`);
const { InvalidTokenError } = sdk("auth/errors");

const clients = new Map(), challenges = new Map(), tokens = new Map(), sessions = new Map();
const issue = (client) => {
  const token = randomUUID();
  tokens.set(token, { token, clientId: client.client_id, scopes: ["read"], expiresAt: Date.now() / 1000 + 3600 });
  return { access_token: token, token_type: "bearer", expires_in: 3600, refresh_token: randomUUID(), scope: "read" };
};
const provider = {
  clientsStore: {
    getClient: (id) => clients.get(id),
    registerClient: (client) => {
      clients.set(client.client_id, fault === "redirect" ? { ...client, redirect_uris: ["https://app.example/back"] } : client);
      return client;
    },
  },
  async authorize(client, { redirectUri, state, codeChallenge }, response) {
    const code = randomUUID();
    challenges.set(code, codeChallenge);
    response.redirect(`${redirectUri}?${new URLSearchParams({ code, state })}`);
  },
  challengeForAuthorizationCode: async (client, code) => challenges.get(code),
  exchangeAuthorizationCode: async (client) => issue(client),
  exchangeRefreshToken: async (client) => issue(client),
  async verifyAccessToken(token) {
    if (!tokens.has(token)) throw new InvalidTokenError("unknown token");
    return tokens.get(token);
  },
  async revokeToken(client, { token }) {
    if (tokens.delete(token)) console.log(`revoked, ${tokens.size} left`);
  },
};

const app = sdk("express").createMcpExpressApp();
const listener = app.listen(0, "127.0.0.1", () => {
  const url = new URL(`http://127.0.0.1:${listener.address().port}/mcp`);
  const router = sdk("auth/router");
  app.use(router.mcpAuthRouter({ provider, issuerUrl: new URL(url.origin), resourceServerUrl: url, scopesSupported: ["read"] }));
  app.all("/mcp", (request, response, next) => {
    if (fault === "lazy" && request.body?.method !== "tools/call") return next();
    const requiredScopes = fault === "scope" && request.body?.method === "tools/call" ? ["write"] : [];
    const resourceMetadataUrl = router.getOAuthProtectedResourceMetadataUrl(url);
    sdk("auth/middleware/bearerAuth").requireBearerAuth({ verifier: provider, requiredScopes, resourceMetadataUrl })(request, response, next);
  }, serve);
  console.log(url.href);
});

let forgotten = false;
async function serve(request, response) {
  const id = request.headers["mcp-session-id"];
  if (fault?.startsWith("forget") && request.body?.method === "tools/call" && !forgotten) forgotten = sessions.delete(id);
  let transport = sessions.get(id);
  if (id && !transport) {
    const [status, code, message] = fault === "forget-400" ? [400, -32000, "Bad Request: No valid session ID provided"] : [404, -32001, "Session not found"];
    return response.status(status).json({ jsonrpc: "2.0", id: null, error: { code, message } });
  }
  if (!transport) {
    transport = new (sdk("streamableHttp").StreamableHTTPServerTransport)({ sessionIdGenerator: randomUUID, onsessioninitialized: (id) => sessions.set(id, transport) });
    const server = new (sdk("mcp").McpServer)({ name: "notes", version: "1" });
    server.registerTool("count", {}, () => ({ content: [{ type: "text", text: "three notes" }] }));
    await server.connect(transport);
  }
  await transport.handleRequest(request, response, request.body);
}
