"""A chat server on loopback, in a process of its own, that answers at once or fails on purpose."""

import asyncio
import json
import random
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

PLAN = {
    "diagnosis": "Food is nearly full, so make a farm first.",
    "workers": {"gold": 5, "lumber": 3},
    "priority": ["hhou", "hpea"],
    "posture": "creep",
    "avoid": [],
}
TEXT = json.dumps(PLAN)


def response(status, body, headers=""):
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    head = f"HTTP/1.1 {status} X\r\nContent-Type: application/json\r\n{headers}"
    return f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data


def chat(content, finish="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    usage = {"prompt_tokens": 900, "completion_tokens": 50, "total_tokens": 950}
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    about = {"id": "1", "object": "chat.completion", "created": 1, "model": "stub"}
    return response(200, {**about, "choices": choices, "usage": usage})


GOOD = chat(TEXT)
# Each with its weight. What is not bytes is a way of misusing the connection.
MIXED = [
    (700, GOOD),
    (40, chat("I would rather not say. <think>")),
    (40, chat(TEXT[:90], "length")),
    (40, chat('{"workers": {"gold": 1e999, "lumber": -4}, "posture": "ATTACK", "x": [[[')),
    (20, chat("", reasoning_content=TEXT)),
    (20, chat("", "length", reasoning_content="First,")),
    (20, chat(None, refusal="No.")),
    (20, response(429, {"error": {"message": "Slow down"}}, "Retry-After: 0\r\n")),
    (20, response(500, {"error": "Out of memory"}, "Retry-After: 0\r\n")),
    (15, response(200, {"error": {"code": 502, "message": "Upstream"}})),
    (15, response(502, "<html><title>Bad Gateway</title></html>")),
    (10, response(200, '{"choices": [')),
    (10, response(401, {"error": {"message": "Bad key"}})),
    (10, response(400, {"error": {"message": "Over the context length"}})),
    (0.5, response(200, " " * 3_000_000)),
    (0.5, b"HTTP/1.1 200 OK\r\n\r\n" + b" " * 3_000_000),
    (12, "hang up"),
    (4, "hang"),
    (3, "drip"),
]


async def serve(script):
    weights, lines = zip(*script, strict=True)
    chance = random.Random(1)

    async def converse(reader, writer):
        with closing(writer), suppress(OSError, asyncio.IncompleteReadError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                [line] = chance.choices(lines, weights)
                if isinstance(line, str):
                    return await misbehave(line, reader, writer)
                writer.write(line)
                await writer.drain()

    server = await asyncio.start_server(converse, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


async def misbehave(way, reader, writer):
    if way == "hang":
        await reader.read()
    elif way == "drip":
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while not reader.at_eof():
            writer.write(b" ")
            await writer.drain()
            await asyncio.sleep(0.02)


@contextmanager
def stub_server(faults=False):
    """Yields its base URL. It ends when its standard input closes."""
    command = [sys.executable, __file__, "mixed" if faults else "good"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}/v1"


if __name__ == "__main__":
    asyncio.run(serve(MIXED if sys.argv[1] == "mixed" else [(1, GOOD)]))
