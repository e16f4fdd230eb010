// mcp-doctor preloads this into a Node server to note what it does: addresses, outcomes, names and places in the code.
// It notes no value, URL path, header, body or error message. It runs on Node 12, so it uses no newer syntax.
"use strict";

const { errorMonitor } = require("events");
const fs = require("fs");
const path = require("path");

const folder = process.env.MCP_DOCTOR_OBSERVE || "";
const { openSync, writeSync } = fs;
const MAX_BYTES = 4 << 20;
const MAX_FRAMES = 40;
const MAX_REPEATS = 50;
const LAUNCHER = /[/\\](np[mx](-cli\.js)?|pnp[mx](\.c?js)?|yarn(\.c?js)?|corepack(\.js)?)$/;
const CREDENTIAL = /auth|key|token|secret|cookie/i;

/** @typedef {{file: string, line: number, function: string}} Frame */
/** @typedef {Record<string, string | number | boolean | Frame[] | undefined>} Fields */

let sideFile = -1;
let written = 0;
let lastID = 0;

/** @param {Fields} fields */
function write(fields) {
  if (written < MAX_BYTES) written += writeSync(sideFile, JSON.stringify(fields) + "\n");
}

/**
 * Keeps a fault of ours from reaching the server.
 * @template {unknown[]} A
 * @param {(...args: A) => void} action
 * @returns {(...args: A) => void}
 */
function quietly(action) {
  return (...args) => {
    try {
      action(...args);
    } catch (_) {
      // The operation goes unnoted.
    }
  };
}

/** @returns {Frame[]} */
function stack() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = MAX_FRAMES;
    Error.prepareStackTrace = (_, sites) => sites;
    const sites = /** @type {NodeJS.CallSite[]} */ (/** @type {unknown} */ (new Error().stack));
    return sites
      .map((site) => ({ file: site.getFileName() || "", line: site.getLineNumber() || 0, function: site.getFunctionName() || "" }))
      .filter((frame) => frame.file !== __filename && (path.isAbsolute(frame.file) || frame.file.startsWith("file:")));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/**
 * Notes an operation, and returns the function that notes its end.
 * @param {string} kind
 * @param {Fields} fields
 * @returns {(outcome?: Fields) => void}
 */
function begin(kind, fields) {
  const id = ++lastID;
  let ended = false;
  write({ id, kind, began: Date.now(), stack: stack(), ...fields });
  return quietly((outcome) => {
    if (!ended) write({ id, ended: Date.now(), ...outcome });
    ended = true;
  });
}

/** @type {Map<string, number>} */
const counts = new Map();

/**
 * Notes an operation that is over at once. A chatty kind is noted only so often.
 * @param {string} kind
 * @param {Fields} fields
 */
function note(kind, fields) {
  const count = counts.get(kind) || 0;
  counts.set(kind, count + 1);
  if (count < MAX_REPEATS || kind === "connect") begin(kind, { ...fields, ended: Date.now() });
}

/** @param {unknown} error */
function codeOf(error) {
  const { code, name } = /** @type {NodeJS.ErrnoException} */ (error);
  return String(typeof code === "string" ? code : name);
}

/**
 * Calls `after` once the method has returned or thrown. A proxy keeps the function's own properties.
 * @param {any} owner
 * @param {string} name
 * @param {(call: {self: any, args: any[], result?: any, error?: any}) => void} after
 * @param {(args: any[]) => void} [before]
 */
function follow(owner, name, after, before) {
  const safely = quietly(after);
  owner[name] = new Proxy(owner[name], {
    apply(target, self, args) {
      if (before) quietly(before)(args);
      try {
        const result = Reflect.apply(target, self, args);
        safely({ self, args, result });
        return result;
      } catch (error) {
        safely({ self, args, error });
        throw error;
      }
    },
  });
}

/** @type {Map<import("net").Socket, Fields>} */
const sockets = new Map();

/** @param {import("net").Socket} socket */
const isUnanswered = (socket) => socket.bytesRead === 0 && socket.bytesWritten > 0;

function noteUnansweredSockets() {
  for (const [socket, peer] of sockets) if (isUnanswered(socket)) begin("connect", peer);
}

function watchSockets() {
  follow(require("net").Socket.prototype, "connect", ({ self: socket, args }) => {
    const [first, second] = Array.isArray(args[0]) ? args[0] : args;
    const options = typeof first === "object" ? first : Number(first) ? { port: first, host: second } : { path: first };
    const host = typeof options.host === "string" ? options.host : "localhost";
    /** @type {Fields} */
    const peer = options.path ? { path: options.path } : { host, port: Number(options.port) };
    const end = begin("connect", peer);
    Object.assign(peer, { began: Date.now(), stack: stack() });
    sockets.set(socket, peer);
    let connected = false;
    socket.once(socket.encrypted ? "secureConnect" : "connect", () => {
      connected = true;
      end();
    });
    // An ordinary listener would swallow an error that should end the server.
    socket.on(errorMonitor, quietly((error) => {
      if (!connected) end({ code: codeOf(error), address: /** @type {{address?: string}} */ (error).address });
      else if (codeOf(error) === "ECONNRESET") note("connect", { ...peer, began: Date.now(), code: "ECONNRESET" });
    }));
    socket.once("close", quietly((hadError) => {
      sockets.delete(socket);
      if (!connected) end({ code: "ABORTED" });
      else if (!hadError && isUnanswered(socket)) note("connect", { ...peer, code: socket.readableEnded ? "CLOSED" : "ABORTED" });
    }));
  });
}

function watchRequests() {
  const channels = require("diagnostics_channel");
  /** @type {WeakMap<object, (outcome: Fields) => void>} */
  const ends = new WeakMap();
  /** @type {(name: string, listener: (message: any) => void) => void} */
  const listen = (name, listener) => channels.subscribe(name, quietly(listener));
  /** @type {(request: object, origin: string, headers: string[]) => void} */
  const start = (request, origin, headers) => {
    const { hostname, port, protocol } = new URL(origin);
    const credential = headers.some((name) => CREDENTIAL.test(name));
    ends.set(request, begin("request", { host: hostname, port: Number(port) || (protocol === "https:" ? 443 : 80), credential }));
  };
  /** @type {(request: object, outcome: Fields) => void} */
  const end = (request, outcome) => (ends.get(request) || (() => {}))(outcome);

  listen("undici:request:create", ({ request }) => {
    const headers = Array.isArray(request.headers) ? request.headers.filter((/** @type {string} */ _, /** @type {number} */ i) => i % 2 === 0) : request.headers.match(/^[^:]+/gm);
    start(request, request.origin, headers || []);
  });
  listen("undici:request:headers", ({ request, response }) => {
    if (response.statusCode >= 200) end(request, { status: response.statusCode, page: /content-type,text\/html/i.test(String(response.headers)) });
  });
  listen("undici:request:error", ({ request, error }) => end(request, { code: codeOf(error) }));
  listen("http.client.request.start", ({ request }) => {
    start(request, `${request.protocol}//${request.getHeader("host")}`, request.getHeaderNames());
    request.on(errorMonitor, quietly((error) => end(request, { code: codeOf(error) })));
    request.once("timeout", () => end(request, { code: "ETIMEDOUT" }));
    request.once("close", () => end(request, {}));
  });
  listen("http.client.response.finish", ({ request, response }) =>
    end(request, { status: response.statusCode, page: /text\/html/i.test(response.headers["content-type"]) }));
}

/**
 * The first word of a shell's line can be TOKEN=value, so only a plain name is taken from there.
 * @param {string} line
 */
const firstProgram = (line) => (/^"?([\w./\\-]+)(?:[\s"]|$)/.exec(line) || ["", "a shell command"])[1];

// A Node with restricted permissions may not read this file, and would end at once.
const RESTRICTED = /--(experimental-)?permission/;

/** @param {string} options */
const withoutHook = (options) => options.replace(/--require "[^"]*\/hook\.cjs" ?/, "");

/** @param {{args: string[], envPairs: string[]}[]} call */
function spareChild([options]) {
  if (RESTRICTED.test(String(options.args))) options.envPairs = options.envPairs.map(withoutHook);
}

/** @param {any[]} args */
function spareAwaitedChild(args) {
  const at = Array.isArray(args[1]) ? 2 : 1;
  const env = (args[at] || {}).env || process.env;
  if (RESTRICTED.test(String(args.slice(0, at)))) args[at] = { ...args[at], env: { ...env, NODE_OPTIONS: withoutHook(env.NODE_OPTIONS) } };
}

function watchChildren() {
  const children = require("child_process");
  follow(children.ChildProcess.prototype, "spawn", ({ self: child, args: [options], error }) => {
    const shellLine = ["-c", "/c"].includes(options.args[options.args.length - 2]) && /(sh|cmd\.exe)$/i.test(options.file);
    const end = begin("spawn", { program: shellLine ? firstProgram(options.args[options.args.length - 1]) : options.file });
    if (error) end({ code: codeOf(error) });
    child.on(errorMonitor, (/** @type {Error} */ failure) => end({ code: codeOf(failure) }));
    child.once("exit", (/** @type {number} */ status) => end({ status }));
  }, spareChild);
  for (const name of ["spawnSync", "execFileSync", "execSync"]) {
    follow(children, name, ({ args: [command, ...rest], result, error }) => {
      const outcome = error || result || {};
      const failure = outcome.error || (outcome.code && outcome);
      const isLine = name === "execSync" || rest.some((options) => options && options.shell);
      note("spawn", { program: isLine ? firstProgram(command) : command, status: outcome.status, code: failure ? codeOf(failure) : undefined });
    }, spareAwaitedChild);
  }
}

function watchFiles() {
  /** @type {(file: unknown, error: unknown) => void} */
  const failed = (file, error) => {
    if (error && typeof file === "string" && !file.includes("node_modules") && codeOf(error) !== "EEXIST") note("file", { path: file, code: codeOf(error) });
  };
  for (const name of ["readFile", "writeFile", "mkdir", "readdir"]) {
    follow(fs, name + "Sync", ({ args, error }) => failed(args[0], error));
    const promised = /** @type {Record<string, any>} */ (fs.promises);
    // The server gets the derived promise, so that a rejection which it ignores still counts as unhandled.
    promised[name] = new Proxy(promised[name], {
      apply: (target, self, args) =>
        Reflect.apply(target, self, args).catch((/** @type {unknown} */ error) => {
          quietly(failed)(args[0], error);
          throw error;
        }),
    });
  }
}

function watchVariables() {
  /** @type {Set<string | symbol>} */
  const seen = new Set();
  // Only a miss reaches the prototype, and process.env keeps its identity.
  Object.setPrototypeOf(process.env, new Proxy(Object.getPrototypeOf(process.env), {
    get(target, name, receiver) {
      if (typeof name === "string" && /^[A-Z]\w+$/.test(name) && !(name in target) && !seen.has(name)) {
        seen.add(name);
        quietly(write)({ kind: "unset", variable: name });
      }
      return Reflect.get(target, name, receiver);
    },
  }));
}

function watchOutput() {
  // process.stdout is made on first use, and making it early would change a pipe's mode.
  const described = /** @type {PropertyDescriptor & {get: () => NodeJS.WriteStream}} */ (Object.getOwnPropertyDescriptor(process, "stdout"));
  let watched = false;
  Object.defineProperty(process, "stdout", {
    ...described,
    get() {
      const stream = described.get.call(process);
      if (!watched) {
        watched = true;
        follow(stream, "write", ({ args }) => /^\s*(\{"|$)/.test(String(args[0].slice(0, 40))) || note("print", {}));
      }
      return stream;
    },
  });
  process.on("exit", quietly(() => {
    noteUnansweredSockets();
    note("exit", {});
  }));
}

// This runs in a worker, since a main thread that spins cannot answer. The doctor asks by writing a file.
function answerForStack() {
  const { parentPort, workerData } = require("worker_threads");
  const files = require("fs");
  const answer = (/** @type {object[]} */ frames) => files.appendFileSync(workerData.base + ".stack", JSON.stringify(frames) + "\n");
  const watcher = files.watch(workerData.folder, () => {
    if (!parentPort || !files.existsSync(workerData.base + ".ask")) return;
    watcher.close();
    const blocked = setTimeout(() => {
      const session = new (require("inspector").Session)();
      const urls = new Map();
      session.connectToMainThread();
      session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
      session.once("Debugger.paused", ({ params }) => {
        const frames = params.callFrames.map(({ location, functionName }) => ({ file: urls.get(location.scriptId), line: location.lineNumber + 1, function: functionName }));
        answer(frames.filter((frame) => /^file:/.test(frame.file)));
        session.disconnect();
      });
      session.post("Debugger.enable");
      session.post("Debugger.pause");
    }, 200);
    parentPort.once("message", () => {
      clearTimeout(blocked);
      answer([]);
    });
    parentPort.postMessage("are you idle?");
  });
}

/** @param {string} base */
function watchForQuestion(base) {
  const { Worker } = require("worker_threads");
  const worker = new Worker(`(${answerForStack})()`, { eval: true, env: {}, execArgv: [], stdout: true, stderr: true, workerData: { folder, base } });
  worker.on("error", () => {});
  worker.on("message", quietly(() => {
    noteUnansweredSockets();
    worker.postMessage("idle");
  }));
  worker.unref();
}

const isInstalling = /install$/.test(process.env.npm_lifecycle_event || "");
if (folder && !LAUNCHER.test(process.argv[1] || "") && !isInstalling && require("worker_threads").isMainThread) {
  quietly(() => {
    const base = path.join(folder, String(process.pid));
    sideFile = openSync(base + ".jsonl", "a", 0o600);
    write({ kind: "start", program: "node" });
    if (process.env.MCP_DOCTOR_OBSERVE_STACKS) quietly(watchForQuestion)(base);
    for (const watch of [watchSockets, watchRequests, watchChildren, watchFiles, watchOutput, watchVariables]) quietly(watch)();
    require("module").syncBuiltinESMExports();
  })();
}
