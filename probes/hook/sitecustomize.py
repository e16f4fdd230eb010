"""mcp-doctor preloads this into a Python server to note what it does: addresses, outcomes, names and places in the code.

It notes no value, URL path, header, body or error message. It imports only what Python has loaded by now, so that a
file of the server's which hides a standard module still does. Libraries are patched when the server imports them.
"""

from __future__ import annotations

import _thread
import builtins
import os
import sys
import time
from _json import encode_basestring_ascii

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from types import FrameType
    from typing import Any

    Fields = dict[str, Any]
    Outcome = Callable[[Any, "BaseException | None"], object]
    Watcher = Callable[..., "Outcome | None"]

HERE = os.path.dirname(__file__)
LIBRARY = os.path.dirname(os.__file__)
MAX_BYTES = 4 << 20
MAX_FRAMES = 40
MAX_REPEATS = 50
CREDENTIALS = ("auth", "key", "token", "secret", "cookie")


def encode(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{encode(item)}' for key, item in value.items() if item is not None) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(encode, value)) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, int) else encode_basestring_ascii(str(value))


class Log:
    base = ""
    descriptor = -1
    written = 0
    ids = iter(range(1, sys.maxsize))
    counts: dict[str, int] = {}  # noqa: RUF012 - there is only one log


def write(**fields: object) -> None:
    if Log.written < MAX_BYTES:
        Log.written += os.write(Log.descriptor, (encode(fields) + "\n").encode())


def now() -> int:
    return int(time.time() * 1000)


def places(frames: Iterable[FrameType]) -> list[Fields]:
    """Leaves out Python's own code."""
    found: list[Fields] = []
    for frame in frames:
        file = frame.f_code.co_filename
        if not file.startswith(("<", HERE)) and (not file.startswith(LIBRARY) or "-packages" in file):
            found.append({"file": file, "line": frame.f_lineno, "function": frame.f_code.co_name})
    return found[:MAX_FRAMES]


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def begin(kind: str, **fields: object) -> int:
    number = next(Log.ids)
    write(id=number, kind=kind, began=now(), stack=places(outwards(sys._getframe())), **fields)
    return number


def note(kind: str, **fields: object) -> None:
    """Notes an operation that is over at once. A chatty kind is noted only so often."""
    Log.counts[kind] = Log.counts.get(kind, 0) + 1
    if Log.counts[kind] <= MAX_REPEATS or kind == "connect":
        begin(kind, ended=now(), **fields)


def code_of(error: BaseException) -> str:
    import errno  # built in, so nothing can hide it

    name = type(error).__name__
    if name == "SSLCertVerificationError":
        return "CERT_HAS_EXPIRED" if getattr(error, "verify_code", 0) == 10 else "CERT_UNTRUSTED"
    if name.startswith("SSL"):
        return str(getattr(error, "reason", None) or name)
    return errno.errorcode.get(getattr(error, "errno", None) or 0, name) if name != "gaierror" else "ENOTFOUND"


def operation(kind: str, describe: Callable[[Any], Fields] = lambda _: {}, **fields: object) -> Outcome:
    number = begin(kind, **fields)
    return lambda result, error: write(id=number, ended=now(), **({"code": code_of(error)} if error else describe(result)))


def quietly(action: Callable[..., Any] | None, *args: Any, **named: Any) -> Any:
    """Keeps a fault of ours from reaching the server."""
    try:
        return action and action(*args, **named)
    except Exception:
        return None


def without_us(error: BaseException) -> None:
    if error.__traceback__:
        error.__traceback__ = error.__traceback__.tb_next


class Plain:
    """Stands for a built-in function, which does not become a method when a class holds it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, *args: Any, **named: Any) -> Any:
        try:
            return self.function(*args, **named)
        except BaseException as error:
            without_us(error)
            raise

    def __reduce__(self) -> str:
        """Pickled by its name, as the original is."""
        return str(vars(self)["__name__"])


def follow(owner: Any, name: str, watcher: Watcher) -> None:
    """Tells the watcher of each call. It may return a function that is told how the call ended."""
    original = getattr(owner, name)

    def called(*args: Any, **named: Any) -> Any:
        outcome = quietly(watcher, *args, **named)
        try:
            result = original(*args, **named)
        except BaseException as error:
            quietly(outcome, None, error)
            without_us(error)
            raise
        quietly(outcome, result, None)
        return result

    async def awaited(*args: Any, **named: Any) -> Any:
        outcome = quietly(watcher, *args, **named)
        try:
            result = await original(*args, **named)
        except BaseException as error:
            quietly(outcome, None, error)
            without_us(error)
            raise
        quietly(outcome, result, None)
        return result

    is_coroutine = getattr(getattr(original, "__code__", None), "co_flags", 0) & 0x80
    wrapper: Any = awaited if is_coroutine else Plain(called) if type(original) is type(len) else called
    wrapper.__name__, wrapper.__doc__, wrapper.__wrapped__ = name, original.__doc__, original
    if type(owner) is type(sys):  # where pickle looks for it
        wrapper.__module__, wrapper.__qualname__ = owner.__name__, name
    setattr(owner, name, wrapper)


def on_failure(kind: str, **fields: object) -> Outcome:
    return lambda _, error: note(kind, code=code_of(error), **fields) if isinstance(error, OSError) else None


names: dict[str, str] = {}  # of the addresses that were looked up
ports: dict[str, int] = {}  # to which each host was last connected


def as_text(host: str | bytes) -> str:
    return host.decode() if isinstance(host, bytes) else host


def connecting(address: Any) -> Outcome:
    if isinstance(address, str):
        return operation("connect", path=address)
    host = names.get(address[0], address[0])
    ports[host] = address[1]
    return operation("connect", host=host, port=address[1], address=address[0])


def watch_socket(socket: Any) -> None:
    def looking_up(host: Any, port: Any, *_: Any, **__: Any) -> Outcome:
        def outcome(found: Any, error: BaseException | None) -> None:
            if error:
                note("connect", host=as_text(host), port=int(port or 0), code="ENOTFOUND")
            names.update((each[4][0], as_text(host)) for each in found or ())

        return outcome

    follow(socket, "getaddrinfo", looking_up)
    # The outcome on a socket that does not block is seen by the event loop.
    follow(socket.socket, "connect", lambda self, address: connecting(address) if self.gettimeout() != 0 and self.type == socket.SOCK_STREAM else None)


def watch_ssl(ssl: Any) -> None:
    def greeting(self: Any, *_: Any) -> Outcome:
        failed = on_failure("connect", host=self.server_hostname, port=ports.get(self.server_hostname))
        return lambda _, error: None if isinstance(error, (ssl.SSLWantReadError, ssl.SSLWantWriteError)) else failed(None, error)

    follow(ssl.SSLSocket, "do_handshake", greeting)
    follow(ssl.SSLObject, "do_handshake", greeting)


def requesting(host: str, port: int, headers: Iterable[str], status: str) -> Outcome:
    def describe(response: Any) -> Fields:
        return {"status": getattr(response, status), "page": "text/html" in response.headers.get("content-type", "")}

    return operation("request", describe, host=host, port=port, credential=any(word in name.lower() for name in headers for word in CREDENTIALS))


def watch_httpx(httpx: Any) -> None:
    def sending(_: Any, request: Any) -> Outcome:
        url = request.url
        return requesting(url.host, url.port or (443 if url.scheme == "https" else 80), request.headers, "status_code")

    follow(httpx.HTTPTransport, "handle_request", sending)
    follow(httpx.AsyncHTTPTransport, "handle_async_request", sending)


def watch_aiohttp(aiohttp: Any) -> None:
    follow(aiohttp.ClientResponse, "start", lambda self, _: requesting(self.url.host, self.url.port, self.request_info.headers, "status"))


def watch_http_client(client: Any) -> None:
    def adding(self: Any, name: Any, *values: Any) -> None:
        # Behind a proxy, only the Host header names the service.
        name = as_text(name).lower()
        vars(self).setdefault("_noted_headers", {})[name] = as_text(values[0]) if name == "host" else ""

    def awaiting(self: Any) -> Outcome:
        headers = vars(self).pop("_noted_headers", {})
        host, colon, port = headers.get("host", self.host).rpartition(":")
        if not colon or not port.isdigit():
            host, port = headers.get("host", self.host), self.default_port
        return requesting(host, int(port), headers, "status")

    follow(client.HTTPConnection, "putheader", adding)
    follow(client.HTTPConnection, "getresponse", awaiting)


def program_of(args: Any) -> str:
    """The first word of a shell's line can be TOKEN=value, so only a plain name is taken from there."""
    first = args.split()[0] if isinstance(args, str) else os.fsdecode(args if isinstance(args, os.PathLike) else args[0])
    return "a shell command" if "=" in first else first


def watch_subprocess(subprocess: Any) -> None:
    def starting(self: Any, args: Any, *_: Any, **named: Any) -> Outcome:
        def outcome(_: Any, error: BaseException | None) -> None:
            if not error or getattr(error, "filename", None) != named.get("cwd", ""):
                note("spawn", program=program_of(args), code=code_of(error) if error else None)

        return outcome

    def ended(child: Any, status: int | None) -> None:
        if status and status > 0 and not vars(child).get("_noted"):
            child._noted = True
            note("spawn", program=program_of(child.args), status=status)

    follow(subprocess.Popen, "__init__", starting)
    follow(subprocess.Popen, "wait", lambda self, *_, **__: lambda status, _: ended(self, status))


def watch_loop(loop: Any) -> None:
    follow(loop, "sock_connect", lambda _, __, address: connecting(address))


def watch_replies(types: Any) -> None:
    """The SDK builds a failure's reply while it handles the exception, and passes on only the text."""

    def replying(*_: Any, **fields: Any) -> None:
        error = sys.exc_info()[1]
        if not error or not (fields.get("isError") or fields.get("is_error") or "code" in fields):
            return
        for _link in range(MAX_FRAMES):
            error = error.__cause__ or error.__context__ or error
        frames, step = [], error.__traceback__
        while step:
            frames += [{**place, "line": step.tb_lineno} for place in places([step.tb_frame])]
            step = step.tb_next
        write(id=next(Log.ids), kind="raise", began=now(), ended=now(), code=type(error).__name__, stack=frames[::-1])

    follow(types.CallToolResult, "__init__", replying)
    follow(types.ErrorData, "__init__", replying)


PATCHES: dict[str, Callable[[Any], None]] = {
    "socket": watch_socket,
    "ssl": watch_ssl,
    "http.client": watch_http_client,
    "httpx": watch_httpx,
    "aiohttp": watch_aiohttp,
    "mcp.types": watch_replies,
    "subprocess": watch_subprocess,
    "asyncio.selector_events": lambda module: watch_loop(module.BaseSelectorEventLoop),
    "asyncio.proactor_events": lambda module: watch_loop(module.BaseProactorEventLoop),
    "webbrowser": lambda module: follow(module, "open", lambda *_, **__: note("spawn", program="webbrowser")),
}


class Patcher:
    """Has the other finders find a module, and patches it once it has run."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        if name not in PATCHES:
            return None
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not Patcher)), None)
        if spec and type(spec.loader).__name__ == "SourceFileLoader":
            follow(spec.loader, "exec_module", lambda module: lambda _, error: error or PATCHES[name](module))
        return spec


def awaited_by(task: Any) -> list[FrameType]:
    frames, step = [], task.get_coro()
    while getattr(step, "cr_frame", None):
        frames.append(step.cr_frame)
        step = step.cr_await
    return frames[::-1]


def answer_for_stacks() -> None:
    """The doctor asks by writing a file. Waiting on a named pipe looks idle from outside, as polling does not."""
    question = Log.base + ".ask"
    if hasattr(os, "mkfifo"):
        os.mkfifo(question, 0o600)
        os.close(os.open(question, os.O_RDONLY))
    while not os.path.exists(question):
        time.sleep(0.2)
    threads = [list(outwards(frame)) for frame in sys._current_frames().values()]
    stacks = sorted(threads, key=lambda frames: frames[-1].f_globals.get("__name__") != "__main__")
    for frame in (frame for frames in threads for frame in frames if frame.f_code.co_name == "_run_once"):
        stacks += map(awaited_by, sys.modules["asyncio"].all_tasks(frame.f_locals["self"]))
    answer = os.open(Log.base + ".stack", os.O_WRONLY | os.O_CREAT, 0o600)
    os.write(answer, "".join(encode(places(frames)) + "\n" for frames in stacks).encode())
    os.close(answer)


def watch_builtins() -> None:
    unset: set[str] = set()

    def reading(_: Any, name: str) -> Outcome:
        def outcome(_: Any, error: BaseException | None) -> None:
            if error and name not in unset and name.isupper() and name.replace("_", "").isalnum():
                unset.add(name)
                write(kind="unset", variable=name)

        return outcome

    def opening(file: Any, *_: Any, **__: Any) -> Outcome | None:
        path = os.fsdecode(file)
        return None if "-packages" in path or path.startswith((LIBRARY, "/usr/", "/etc/")) else on_failure("file", path=path)

    follow(type(os.environ), "__getitem__", reading)
    follow(builtins, "open", opening)
    follow(sys.stdout, "write", lambda text: note("print") if text.strip() and not text.startswith('{"') else None)
    follow(sys, "exit", lambda *_: note("exit"))
    follow(os, "_exit", lambda *_: note("exit"))


def start(folder: str) -> None:
    Log.base = os.path.join(folder, str(os.getpid()))
    Log.descriptor = os.open(Log.base + ".jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    write(kind="start", program="python")
    if os.environ.get("MCP_DOCTOR_OBSERVE_STACKS"):
        _thread.start_new_thread(quietly, (answer_for_stacks,))
    for name, patch in PATCHES.items():
        if name in sys.modules:
            quietly(patch, sys.modules[name])
    sys.meta_path.insert(0, Patcher)
    watch_builtins()


def run_the_next_sitecustomize() -> None:
    """This file has taken the place of any other of its name."""
    sys.path[:] = [entry for entry in sys.path if os.path.normcase(entry) != os.path.normcase(HERE)]
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
        sys.modules["_mcp_doctor_hook"] = ours  # its functions need its globals


if os.environ.get("MCP_DOCTOR_OBSERVE"):
    quietly(start, os.environ["MCP_DOCTOR_OBSERVE"])
run_the_next_sitecustomize()
